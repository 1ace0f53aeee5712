#pragma once

#include <vector>

#include "model/profile.h"

namespace inlinegrind {

/// Labels the baseline's costs that were read since the last call as those of one of several runs.
void mark_base_run(Profile& profile, size_t run);

/// How the baseline is brought to the current profile's scale: it becomes the mean of its runs or,
/// to normalize, gets the same total. The factors are those of the profile before any filter.
class BaseScale {
 public:
  BaseScale(const Profile& profile, size_t runs, bool normalizes);

  size_t runs() const { return run_totals_.size(); }
  bool normalizes() const { return normalizes_; }
  /// A column's total before filters and scaling.
  Cost whole(EventId column) const { return totals_[column]; }
  /// What a column of the baseline is multiplied by, and what one run of it alone would be.
  double factor(EventId column) const;
  double factor(EventId column, size_t run) const;
  /// Only before apply().
  std::vector<std::vector<SampleId>> samples_by_run(const Profile& profile) const;

  /// Joins the runs, and scales them.
  void apply(Profile& profile) const;

 private:
  IdVector<EventId, Cost> totals_;
  /// For a column of the baseline, the total that normalizing gives it; else 0.
  IdVector<EventId, Cost> targets_;
  std::vector<IdVector<EventId, Cost>> run_totals_;
  bool normalizes_;
};

}  // namespace inlinegrind
