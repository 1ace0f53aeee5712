#include "passes/repair/summary.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "base/wording.h"
#include "model/reached_stacks.h"

namespace inlinegrind {
namespace {

/// Empty if no sample has a restored frame.
std::string describe_restored(const Profile& profile, LocationId first_restored) {
  if (first_restored.index() == profile.locations.size()) return {};
  const EventId event = profile.default_event();
  const auto is_new = [&](LocationId id) {
    return id >= first_restored && profile.locations[id].is_restored;
  };
  IdVector<StackId, bool> has_restored;
  for (const StackNode& node : profile.stacks)
    has_restored.push(is_new(node.location) || (node.caller && has_restored[node.caller]));

  absl::flat_hash_set<FunctionId> functions;
  ReachedStacks repaired(profile.stacks);
  Cost part = 0;
  Cost whole = 0;
  for (const SampleId sample : profile.samples().ids()) {
    const Cost cost = std::abs(profile.cost(sample, event));
    whole += cost;
    const StackId stack = profile.samples()[sample].stack;
    if (cost == 0 || !stack || !has_restored[stack]) continue;
    part += cost;
    repaired.add(stack, [&](const StackNode& node) {
      if (is_new(node.location)) functions.insert(profile.host_function(node.location));
    });
  }
  if (part == 0) return {};
  return fmt::format("restored {} missing from the stacks of {} of the cost",
                     count_of(functions.size(), "function"), percent(part, whole));
}

}  // namespace

void note_repairs(const Profile& profile, LocationId first_restored, Diagnostics& diagnostics) {
  std::vector<std::string> repairs = {describe_restored(profile, first_restored)};
  if (const auto joined = profile.metadata.joined_stacks; joined != 0)
    repairs.push_back(fmt::format("joined {} to fuller ones", count_of(joined, "cut-off stack")));
  std::erase(repairs, "");
  if (!repairs.empty()) diagnostics.note("{}", fmt::join(repairs, ", and "));
}

}  // namespace inlinegrind
