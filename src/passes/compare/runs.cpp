#include "passes/compare/runs.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "passes/compare/match_threads.h"
#include "passes/merge.h"

namespace inlinegrind {
namespace {

void average_counts(Profile& profile, Cost runs) {
  const auto mean = [&](Cost count) { return count / runs + (count % runs * 2 >= runs ? 1 : 0); };
  for (auto& [call, count] : profile.counted_calls) count = mean(count);

  Interner<JumpId, Transfer> jumps;
  IdVector<JumpId, JumpCounts> sums;
  for (const JumpId id : profile.jumps().ids()) {
    Transfer jump = profile.jumps()[id];
    jump.labels = profile.labels.intern(Labels(profile.labels[jump.labels]));
    JumpCounts& sum = sums.grown_to(jumps.intern(jump));
    add_checked(sum.taken, profile.jump_counts(id).taken);
    add_checked(sum.executed, profile.jump_counts(id).executed);
  }
  profile.clear_jumps();
  for (const JumpId id : jumps.ids())
    profile.add_jump(jumps[id], {mean(sums[id].taken), mean(sums[id].executed)});
}

}  // namespace

void mark_run(Profile& profile, size_t run, size_t first) {
  for (size_t index = first; index < profile.labels.size(); ++index) {
    Labels labels = profile.labels[LabelsId(index)];
    if (labels.run) continue;
    labels.run = RunId(run);
    profile.labels.replace(LabelsId(index), labels);
  }
}

void forget_runs(Profile& profile) {
  relabel(profile, [](Labels& labels) { labels.run = {}; });
  profile.metadata.runs.clear();
}

void average_runs(Profile& profile, const Runs& runs) {
  match_threads_of_runs(profile);
  relabel(profile, [](Labels& labels) { labels.input = {}; });
  RunScale(profile, runs, false).apply(profile);
  profile.metadata.add_comment(fmt::format("{}{}", kMeanOfRuns, runs.current.size()));
}

RunScale::RunScale(const Profile& profile, Runs runs, bool normalizes)
    : runs_(std::move(runs)), normalizes_(normalizes) {
  const auto mean_of = [&](EventId column) {
    return static_cast<double>(profile.total(column)) /
           static_cast<double>(runs_.of(profile.events()[column].side).size());
  };
  const std::array by_run = {samples_by_run(profile, Side::kCurrent),
                             samples_by_run(profile, Side::kBaseline)};
  for (const EventId id : profile.events().ids()) {
    const Event& event = profile.events()[id];
    const auto total = static_cast<double>(profile.total(id));
    const double target = normalizes ? mean_of(profile.events().find(event.name)) : 0;
    const bool is_normalized = event.is_baseline() && target != 0 && total != 0;
    factors_.push(is_normalized ? target / total
                                : 1 / static_cast<double>(runs_.of(event.side).size()));
    wholes_.push(is_normalized ? target : mean_of(id));
    std::vector<Cost>& totals = run_totals_[run_totals_.push({})];
    for (const std::vector<SampleId>& samples : by_run.at(static_cast<size_t>(event.side))) {
      Cost& sum = totals.emplace_back();
      for (const SampleId sample : samples) sum += profile.cost(sample, id);
    }
  }
}

double RunScale::factor(EventId column, size_t run) const {
  const Cost total = run_totals_[column][run];
  return normalizes_ && total != 0 ? wholes_[column] / static_cast<double>(total) : 1;
}

std::vector<std::vector<SampleId>> RunScale::samples_by_run(const Profile& profile,
                                                            Side side) const {
  std::vector<std::vector<SampleId>> by_run(runs_.of(side).size());
  for (const SampleId id : profile.samples().ids()) {
    const RunId run =
        by_run.size() == 1 ? RunId(0) : profile.labels[profile.samples()[id].labels].run;
    if (run && run.index() < by_run.size()) by_run[run.index()].push_back(id);
  }
  return by_run;
}

void RunScale::apply(Profile& profile) const {
  if (has_several_runs()) forget_runs(profile);
  for (const EventId id : profile.events().ids()) {
    const auto total = static_cast<double>(profile.total(id));
    if (total == 0 || factor(id) == 1) continue;
    // Normalized totals must round to the same number on both sides, which two products might not.
    const double scaled = factor(id) * total;
    constexpr double kRoundingError = 1e-12;
    const bool is_whole = std::abs(scaled - whole(id)) <= kRoundingError * std::abs(scaled);
    profile.scale_event(id, std::llround(is_whole ? whole(id) : scaled));
  }
  profile.metadata.averaged_runs = runs_.current.size();
  if (runs_.current.size() > 1) average_counts(profile, static_cast<Cost>(runs_.current.size()));
}

}  // namespace inlinegrind
