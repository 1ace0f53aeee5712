#pragma once

#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "model/profile.h"

namespace inlinegrind {

/// What the "key: value" lines of a callgrind file have said of the part being read.
class PartHeader {
 public:
  PartHeader(Profile& profile, Side side, Diagnostics& diagnostics, std::string input)
      : profile_(profile), side_(side), diagnostics_(diagnostics), input_(std::move(input)) {}

  /// "events" begins a part. Unknown keys are ignored.
  void read(std::string_view key, std::string_view value);

  /// In the order of the cost columns.
  const std::vector<EventId>& events() const { return events_; }
  const Labels& labels() const { return labels_; }
  /// False for a file of ours whose inlined functions are functions already.
  bool may_hide_inlines() const { return !resolved_; }

  /// `self_costs` has a column for each of the profile's events.
  void add_to_totals(CostRow self_costs) {
    for (size_t index = 0; index < events_.size(); ++index)
      add_checked(totals_[index], self_costs[events_[index].index()]);
  }
  /// Warns if the part's "totals:" differ from its costs. "summary:" may, for good reasons.
  void check_totals();
  /// Whether the file's producer ends each part with "totals:", and this one has none.
  bool lacks_totals() const { return promises_totals_ && !has_totals_; }

 private:
  void read_events(std::string_view names);

  Profile& profile_;
  Side side_;
  Diagnostics& diagnostics_;
  std::string input_;
  absl::flat_hash_map<std::string, std::string> descriptions_;
  std::vector<EventId> events_;
  Labels labels_{.stackless = true};
  bool resolved_ = false;
  std::vector<Cost> totals_;
  std::string stated_totals_;
  bool promises_totals_ = false;
  bool has_totals_ = false;
};

}  // namespace inlinegrind
