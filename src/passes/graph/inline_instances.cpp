// One node for all copies of an inlined function can close a cycle that the program does not have:
// if a copy in f calls g, and g has a copy too. With a node for each copy there is none. So the
// copies start apart, and those of one function are merged if none of them reaches another; failing
// that, those within one host are. Only edges inside a component of the fully merged graph can lead
// back, which keeps the searches small.
#include "passes/graph/inline_instances.h"

#include <algorithm>
#include <map>

#include "passes/graph/digraph.h"

namespace inlinegrind {

InlineInstances::InlineInstances(const Profile& profile)
    : profile_(profile), by_frame_(profile.frames.size()) {
  std::vector<FrameId> chain;
  for (const LocationId location : profile.locations.ids()) {
    if (by_frame_[profile.locations[location].frame]) continue;
    profile.frames_of(location, chain);
    InstanceId caller;
    for (const FrameId frame : chain) {
      if (!by_frame_[frame])
        by_frame_[frame] = instances_.intern({caller, profile.frames[frame].function});
      caller = by_frame_[frame];
    }
  }
  callees_ = IdVector<InstanceId, std::vector<InstanceId>>(instances_.size());
  for (const InstanceId id : instances_.ids()) {
    const InstanceId caller = instances_[id].caller;
    hosts_.push(caller ? hosts_[caller] : id);
    leaders_.push(id);
    sharing_.push(caller ? Sharing::kNone : Sharing::kEverywhere);
    if (caller) callees_[caller].push_back(id);
  }
  for (const Transfer& arc : profile.arcs()) {
    callees_[of(calling_frame(arc))].push_back(host_of(of(profile.locations[arc.target].frame)));
  }
  share_nodes();
}

FrameId InlineInstances::calling_frame(const Transfer& arc) const {
  const FrameId site = profile_.locations[arc.source].frame;
  return host_of(of(site)) == host_of(of(profile_.locations[arc.target].frame))
             ? profile_.outermost(site)
             : site;
}

void InlineInstances::share_nodes() {
  // Ordered by name, so that the result does not depend on the order of the input.
  std::map<std::tuple<std::string_view, std::string_view, uint32_t, FunctionId>,
           std::vector<InstanceId>>
      by_function;
  std::vector<Edge> own_edges;
  std::vector<Edge> shared_edges;
  for (const InstanceId id : instances_.ids()) {
    const FunctionId function = instances_[id].function;
    const Function& declared = profile_.functions[function];
    if (instances_[id].caller) {
      by_function[{profile_.name_of(function), profile_.strings[declared.file], declared.line,
                   function}]
          .push_back(id);
    }
    for (const InstanceId callee : callees_[id]) {
      own_edges.push_back({id.index(), callee.index()});
      shared_edges.push_back({function.index(), instances_[callee].function.index()});
    }
  }
  own_cycle_ = Digraph(instances_.size(), own_edges).components();
  const std::vector<uint32_t> shared =
      Digraph(profile_.functions.size(), shared_edges).components();
  for (const Instance& instance : instances_)
    possible_cycle_.push(shared[instance.function.index()]);
  // Only calls within such a component can lead back, and each needs following once.
  for (const InstanceId id : instances_.ids()) {
    std::vector<InstanceId>& callees = callees_[id];
    std::erase_if(
        callees, [&](InstanceId callee) { return possible_cycle_[callee] != possible_cycle_[id]; });
    std::sort(callees.begin(), callees.end());
    callees.erase(std::unique(callees.begin(), callees.end()), callees.end());
  }
  seen_ = IdVector<InstanceId, uint32_t>(instances_.size());
  constexpr size_t kStepsPerEdge = 256;
  budget_ = kStepsPerEdge * own_edges.size() + kLeastSearchBudget;

  for (auto& [name, members] : by_function) {
    if (try_to_share(members, Sharing::kEverywhere)) continue;
    std::map<InstanceId, std::vector<InstanceId>> by_host;
    for (const InstanceId member : members) by_host[hosts_[member]].push_back(member);
    for (const auto& [host, in_host] : by_host) try_to_share(in_host, Sharing::kInHost);
  }
}

bool InlineInstances::try_to_share(std::span<const InstanceId> members, Sharing sharing) {
  const InstanceId leader = members.front();
  const auto on_leaders_cycle = [&](InstanceId member) {
    return own_cycle_[member.index()] == own_cycle_[leader.index()] &&
           (!instances_[member].caller ||
            instances_[instances_[member].caller].function != instances_[member].function);
  };
  if (members.size() > 1 && !std::all_of(members.begin(), members.end(), on_leaders_cycle) &&
      leads_back(members))
    return false;
  sharing_[leader] = sharing;
  for (const InstanceId member : members.subspan(1)) {
    leaders_[member] = leader;
    callees_[leader].insert(callees_[leader].end(), callees_[member].begin(),
                            callees_[member].end());
  }
  return true;
}

/// Whether one member reaches another or itself. Past the budget, the answer is yes.
bool InlineInstances::leads_back(std::span<const InstanceId> members) {
  const uint32_t is_member = ++search_;
  const uint32_t visited = ++search_;
  for (const InstanceId member : members) seen_[member] = is_member;
  for (std::vector<InstanceId> pending(members.begin(), members.end()); !pending.empty();) {
    const InstanceId from = pending.back();
    pending.pop_back();
    for (const InstanceId callee : callees_[from]) {
      const InstanceId node = leaders_[callee];
      if (seen_[node] == is_member || budget_ == 0) return true;
      --budget_;
      if (std::exchange(seen_[node], visited) != visited) pending.push_back(node);
    }
  }
  return false;
}

}  // namespace inlinegrind
