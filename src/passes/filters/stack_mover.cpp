#include "passes/filters/stack_mover.h"

#include <absl/container/flat_hash_set.h>
#include <array>
#include <cmath>

#include "model/reached_stacks.h"
#include "passes/counted_calls.h"

namespace inlinegrind {

StackMover::StackMover(Profile& profile)
    : profile_(profile), calls_(CallRates(profile).calls_by_stack()) {}

void StackMover::move(const IdVector<StackId, StackFate>& fates, const StackFate& of_empty_stack) {
  if (!calls_.empty()) move_counted_calls(fates);
  const std::array entry_columns = {profile_.events().with_role(Role::kEntries, Side::kCurrent),
                                    profile_.events().with_role(Role::kEntries, Side::kBaseline)};
  std::vector<std::tuple<Sample, EventId, Cost>> lost_entries;
  profile_.rewrite_samples([&](const Sample& sample, CostRow costs) -> std::optional<Sample> {
    const StackFate& fate = sample.stack ? fates[sample.stack] : of_empty_stack;
    if (fate.is_dropped) {
      costs.for_each([&](size_t column, Cost cost) { profile_.filter_out(EventId(column), cost); });
      return std::nullopt;
    }
    const Sample moved{fate.becomes, sample.labels};
    for (const EventId entries : entry_columns) {
      if (entries && fate.loses_call)
        lost_entries.emplace_back(moved, entries, costs[entries.index()]);
    }
    return moved;
  });
  for (const auto& [sample, entries, count] : lost_entries)
    profile_.add_cost(profile_.add_sample(sample), entries, -count);
}

/// A call keeps its whole count while anything under it is kept: --focus on one of the things that
/// a function does leaves it called as often as before.
void StackMover::move_counted_calls(const IdVector<StackId, StackFate>& fates) {
  const auto entry_of = [&](StackId id) {
    const auto [caller, location] = profile_.stacks[id];
    return std::pair(caller, profile_.host_function(location));
  };
  ReachedStacks used(profile_.stacks);
  for (const Sample& sample : profile_.samples()) {
    if (sample.stack && !fates[sample.stack].is_dropped) used.add(sample.stack);
  }
  // A function has a stack for each of its lines, and they share the calls that entered it.
  absl::flat_hash_set<std::pair<StackId, FunctionId>> kept;
  for (const StackId id : calls_.ids()) {
    if (used.contains(id)) kept.insert(entry_of(id));
  }

  absl::flat_hash_map<CountedCall, double> counts;
  for (const StackId id : calls_.ids()) {
    if (calls_[id] == 0 || fates[id].loses_call || !kept.contains(entry_of(id))) continue;
    const auto [caller, location] = profile_.stacks[fates[id].becomes];
    if (caller)
      counts[{profile_.stacks[caller].location, profile_.host_function(location)}] += calls_[id];
  }
  profile_.counted_calls.clear();
  for (const auto& [call, count] : counts) profile_.counted_calls[call] = std::llround(count);
}

}  // namespace inlinegrind
