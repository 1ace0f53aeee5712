#pragma once

#include <vector>

#include "model/profile.h"

namespace inlinegrind {

/// What is added up where only one event is shown.
enum class Weight : uint8_t { kPeriod, kSamples };

/// The figure that a view sums: one event or, in a comparison, its change.
struct Measure {
  Measure(const Profile& profile, EventId event)
      : after(event), before(profile.events().baseline_of(event)) {}
  /// Of the default event. Throws Error if its samples are asked for and were not counted.
  Measure(const Profile& profile, Weight weight);

  Cost of(CostRow costs) const {
    Cost cost = costs[after.index()];
    if (before) add_checked(cost, -costs[before.index()]);
    return cost;
  }
  /// What 100% is: in a comparison the baseline's total, unless that is zero.
  Cost whole(const Profile& profile) const;
  /// The samples whose measure is not zero.
  std::vector<SampleId> samples_in(const Profile& profile) const;

  EventId after;
  /// Null without a baseline.
  EventId before;
};

}  // namespace inlinegrind
