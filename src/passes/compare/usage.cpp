#include "passes/compare/usage.h"

#include "model/reached_stacks.h"

namespace inlinegrind {

Usage::Usage(const Profile& profile, Side side)
    : locations(profile.locations.size()), functions(profile.functions.size()) {
  const auto has_cost = [&](CostRow costs) {
    bool found = false;
    costs.for_each([&](size_t column, Cost) {
      found = found || profile.events()[EventId(column)].side == side;
    });
    return found;
  };
  IdVector<LocationId, bool> calls(profile.locations.size());
  IdVector<LocationId, bool> is_called(profile.locations.size());
  ReachedStacks stacks(profile.stacks);
  for (const SampleId id : profile.samples().ids()) {
    if (!has_cost(profile.costs(id))) continue;
    const Sample& sample = profile.samples()[id];
    if (const StringId thread = profile.labels[sample.labels].thread) threads.insert(thread);
    stacks.add(sample.stack, [&](const StackNode& node) {
      locations[node.location] = true;
      if (node.caller)
        calls[profile.stacks[node.caller].location] = is_called[node.location] = true;
    });
  }
  for (const ArcId id : profile.arcs().ids()) {
    if (!has_cost(profile.inclusive_costs(id))) continue;
    const Transfer& arc = profile.arcs()[id];
    locations[arc.source] = locations[arc.target] = true;
    calls[arc.source] = is_called[arc.target] = true;
  }

  std::set<FunctionId> called;
  for (const LocationId id : profile.locations.ids()) {
    if (!locations[id]) continue;
    const Location& location = profile.locations[id];
    modules.insert(location.module);
    for (FrameId at = location.frame; at; at = profile.frames[at].inlined_into)
      functions[profile.frames[at].function] = true;
    const FunctionId host = profile.host_function(id);
    if (calls[id] && profile.functions[host].kind == FunctionKind::kCode) roots.insert(host);
    if (is_called[id]) called.insert(host);
  }
  std::erase_if(roots, [&](FunctionId root) { return called.contains(root); });
}

}  // namespace inlinegrind
