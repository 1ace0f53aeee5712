#include "passes/compare/runs.h"

#include <array>
#include <cmath>
#include <optional>

namespace inlinegrind {
namespace {

/// The label that holds a run's number. It is a sample's last label, and no output ever sees it.
constexpr std::string_view kRunLabel = "inlinegrind::run";

std::optional<size_t> run_of(const Profile& profile, LabelsId id) {
  const std::vector<Label>& labels = profile.labels[id].others;
  if (labels.empty() || profile.strings[labels.back().name] != kRunLabel) return std::nullopt;
  return labels.back().number;
}

}  // namespace

void mark_run(Profile& profile, Side side, size_t run) {
  const Label label{.name = profile.strings.intern(kRunLabel), .number = static_cast<int64_t>(run)};
  IdVector<LabelsId, LabelsId> marked;
  std::vector<std::pair<EventId, Cost>> costs;
  for (const SampleId id : profile.samples().ids()) {
    const Sample sample = profile.samples()[id];
    if (run_of(profile, sample.labels)) continue;
    costs.clear();
    profile.costs(id).for_each([&](size_t column, Cost cost) {
      if (profile.events()[EventId(column)].side == side) costs.emplace_back(column, cost);
    });
    if (costs.empty()) continue;
    if (!marked.grown_to(sample.labels)) {
      Labels labels = profile.labels[sample.labels];
      labels.others.push_back(label);
      marked[sample.labels] = profile.labels.intern(labels);
    }
    const SampleId moved = profile.add_sample({sample.stack, marked[sample.labels]});
    for (const auto& [event, cost] : costs) {
      profile.add_cost(id, event, -cost);
      profile.add_cost(moved, event, cost);
    }
  }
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
    const auto run = by_run.size() == 1 ? 0 : run_of(profile, profile.samples()[id].labels);
    if (run && *run < by_run.size()) by_run[*run].push_back(id);
  }
  return by_run;
}

void RunScale::apply(Profile& profile) const {
  if (has_several_runs()) {
    IdVector<LabelsId, LabelsId> unmarked;
    for (const LabelsId id : profile.labels.ids()) {
      Labels labels = profile.labels[id];
      const bool is_marked = run_of(profile, id).has_value();
      if (is_marked) labels.others.pop_back();
      unmarked.push(is_marked ? profile.labels.intern(labels) : id);
    }
    profile.rewrite_samples([&](const Sample& sample, CostRow) {
      return std::optional(Sample{sample.stack, unmarked[sample.labels]});
    });
  }
  for (const EventId id : profile.events().ids()) {
    const auto total = static_cast<double>(profile.total(id));
    if (total == 0 || factor(id) == 1) continue;
    // Normalized totals must round to the same number on both sides, which two products might not.
    const double scaled = factor(id) * total;
    constexpr double kRoundingError = 1e-12;
    const bool is_whole = std::abs(scaled - whole(id)) <= kRoundingError * std::abs(scaled);
    profile.scale_event(id, std::llround(is_whole ? whole(id) : scaled));
  }
  const auto runs = static_cast<Cost>(runs_.current.size());
  for (auto& [call, count] : profile.counted_calls) count = (count + runs / 2) / runs;
}

}  // namespace inlinegrind
