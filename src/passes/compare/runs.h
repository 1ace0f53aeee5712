// Each side of a comparison is one run of a program, or the mean of several.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/profile.h"

namespace inlinegrind {

struct Run {
  /// What messages call it.
  std::string name;
  RunOutcome outcome;
};

/// What was read for each side.
struct Runs {
  std::vector<Run> current;
  std::vector<Run> baseline;
  /// How many inputs were added up to make the one current run; 1 if there are several runs.
  size_t merged_inputs = 1;
  /// The events that some runs recorded with time in the kernel and some without.
  std::set<std::string> partly_user_only;

  const std::vector<Run>& of(Side side) const {
    return side == Side::kCurrent ? current : baseline;
  }
};

/// Labels the costs of `side` that were read since the last call as those of one of several runs.
void mark_run(Profile& profile, Side side, size_t run);

/// Brings both sides to one scale. Each becomes the mean of its runs, and --normalize then scales
/// the baseline to the current side's total. The factors are computed before any filter.
class RunScale {
 public:
  RunScale(const Profile& profile, Runs runs, bool normalizes);

  const Runs& runs() const { return runs_; }
  bool has_several_runs() const { return runs_.baseline.size() > 1; }
  bool normalizes() const { return normalizes_; }
  /// A column's total after scaling, without filters.
  double whole(EventId column) const { return wholes_[column]; }
  /// The factor that apply() uses for a column, and the factor that one run alone would need.
  double factor(EventId column) const { return factors_[column]; }
  double factor(EventId column, size_t run) const;
  /// Valid only before apply(). A sample may also have costs of the other side's same-numbered run.
  std::vector<std::vector<SampleId>> samples_by_run(const Profile& profile, Side side) const;

  /// Joins the runs, and scales them.
  void apply(Profile& profile) const;

 private:
  Runs runs_;
  bool normalizes_;
  IdVector<EventId, double> factors_;
  IdVector<EventId, double> wholes_;
  IdVector<EventId, std::vector<Cost>> run_totals_;
};

}  // namespace inlinegrind
