#include "passes/compare/base_runs.h"

#include <cmath>
#include <optional>

namespace inlinegrind {
namespace {

/// No output ever sees this label. It is the last of its sample's.
constexpr std::string_view kRunLabel = "inlinegrind::base_run";

std::optional<size_t> run_of(const Profile& profile, LabelsId id) {
  const std::vector<Label>& labels = profile.labels[id].others;
  if (labels.empty() || profile.strings[labels.back().name] != kRunLabel) return std::nullopt;
  return labels.back().number;
}

double ratio(Cost wanted, Cost given) {
  return static_cast<double>(wanted) / static_cast<double>(given);
}

}  // namespace

void mark_base_run(Profile& profile, size_t run) {
  const Label label{.name = profile.strings.intern(kRunLabel), .number = static_cast<int64_t>(run)};
  IdVector<LabelsId, LabelsId> marked;
  std::vector<std::pair<EventId, Cost>> costs;
  for (const SampleId id : profile.samples().ids()) {
    const Sample sample = profile.samples()[id];
    if (run_of(profile, sample.labels)) continue;
    costs.clear();
    profile.costs(id).for_each([&](size_t column, Cost cost) {
      if (profile.events()[EventId(column)].is_baseline()) costs.emplace_back(column, cost);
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

BaseScale::BaseScale(const Profile& profile, size_t runs, bool normalizes)
    : run_totals_(runs, IdVector<EventId, Cost>(profile.events().size())), normalizes_(normalizes) {
  for (const EventId id : profile.events().ids()) {
    const Event& event = profile.events()[id];
    totals_.push(profile.total(id));
    const bool is_scaled = normalizes && event.is_baseline() && profile.total(id) != 0;
    targets_.push(is_scaled ? profile.total(profile.events().find(event.name)) : 0);
  }
  const auto by_run = samples_by_run(profile);
  for (size_t run = 0; run < runs; ++run) {
    for (const SampleId sample : by_run[run]) {
      profile.costs(sample).for_each(
          [&](size_t column, Cost cost) { run_totals_[run][EventId(column)] += cost; });
    }
  }
}

double BaseScale::factor(EventId column) const {
  return targets_[column] != 0 ? ratio(targets_[column], totals_[column])
                               : 1 / static_cast<double>(runs());
}

double BaseScale::factor(EventId column, size_t run) const {
  const Cost total = run_totals_[run][column];
  return targets_[column] != 0 && total != 0 ? ratio(targets_[column], total) : 1;
}

std::vector<std::vector<SampleId>> BaseScale::samples_by_run(const Profile& profile) const {
  std::vector<std::vector<SampleId>> by_run(runs());
  for (const SampleId id : profile.samples().ids()) {
    const auto run = runs() == 1 ? 0 : run_of(profile, profile.samples()[id].labels);
    if (run && *run < runs()) by_run[*run].push_back(id);
  }
  return by_run;
}

void BaseScale::apply(Profile& profile) const {
  if (runs() > 1) {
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
    const Cost total = profile.total(id);
    if (!profile.events()[id].is_baseline() || total == 0) continue;
    const bool is_whole = targets_[id] != 0 && total == totals_[id];
    if (is_whole || factor(id) != 1) {
      profile.scale_event(
          id, is_whole ? targets_[id] : std::llround(factor(id) * static_cast<double>(total)));
    }
  }
}

}  // namespace inlinegrind
