// Which figure a view adds up, and what its percentages are of.
#pragma once

#include <vector>

#include "model/profile.h"

namespace inlinegrind {

/// Whether a view of one event adds up the samples' periods or counts the samples.
enum class Weight : uint8_t { kPeriod, kSamples };

/// The figure that a view sums: one event or, in a comparison, its change.
struct Measure {
  Measure(const Profile& profile, EventId event)
      : after(event), before(profile.events().baseline_of(event)) {}
  Measure(EventId after_column, EventId before_column)
      : after(after_column), before(before_column) {}
  /// Measures the default event. Throws Error if its samples are asked for and were not counted.
  Measure(const Profile& profile, Weight weight);

  Cost of(CostRow costs) const {
    Cost cost = costs[after.index()];
    if (before) add_checked(cost, -costs[before.index()]);
    return cost;
  }
  /// What 100% is. In a comparison it is the baseline's total, unless that is zero. Where costs
  /// have both signs, it is their sum without signs.
  Cost whole(const Profile& profile) const;
  /// Whether these are changes from a baseline: ours, or one that pprof's -diff_base has stored.
  bool has_baseline(const Profile& profile) const;
  /// The samples whose measure is not zero.
  std::vector<SampleId> samples_in(const Profile& profile) const;
  /// Like samples_in(), but with those that cost the same before and after.
  std::vector<SampleId> samples_with_cost(const Profile& profile) const;

  EventId after;
  /// Null without a baseline.
  EventId before;
};

}  // namespace inlinegrind
