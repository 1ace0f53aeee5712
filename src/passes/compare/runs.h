// A profile, or each side of a comparison, is one run of a program or several. Labels::run tells
// several apart until they are averaged.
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
  std::vector<Run>& of(Side side) { return side == Side::kCurrent ? current : baseline; }
};

/// Gives `run` to the labels that have none, from the one numbered `first` on. Once marked, they
/// differ from those of the next run, whose samples so get ids of their own.
void mark_run(Profile& profile, size_t run, size_t first = 0);
/// Adds up the runs of each side.
void forget_runs(Profile& profile);

/// Opens the comment that says that a file holds a mean. Stored files hold these words.
constexpr std::string_view kMeanOfRuns = "Runs: the mean of ";

/// Replaces the runs of a profile that has stacks and no baseline by their mean.
void average_runs(Profile& profile, const Runs& runs);

/// Brings both sides to one scale. Each becomes the mean of its runs, and --normalize then scales
/// the baseline to the current side's total. The factors are computed before any filter.
class RunScale {
 public:
  RunScale(const Profile& profile, Runs runs, bool normalizes);

  const Runs& runs() const { return runs_; }
  bool has_several_runs() const { return runs_.current.size() > 1 || runs_.baseline.size() > 1; }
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
