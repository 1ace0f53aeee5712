// Puts inlined functions into a call graph such as Valgrind's. Every self cost and every real call
// has an address, and so a chain of inlined functions from its outer function down. The cost moves
// to the end of that chain, and is added to each inlined call along it. No cost enters or leaves an
// outer function, so those keep their inclusive costs, and the inlined functions' are exact. Only
// how often an inlined function was entered has to be estimated.
#include "views/graph/arc_graph.h"

#include <algorithm>
#include <map>

#include "base/containers/digraph.h"

namespace inlinegrind {
namespace {

class ArcGraphBuilder {
 public:
  ArcGraphBuilder(const Profile& profile, const FunctionNames& names,
                  const InlineInstances& instances)
      : profile_(profile),
        names_(names),
        instances_(instances),
        graph_(profile.events().size()),
        inlined_costs_(profile.events().size()),
        instructions_(profile.events().with_role(Role::kInstructions)) {}

  CallGraph build(const ProfilePart& part) {
    graph_.reserve(2 * (part.samples.size() + part.arcs.size() + part.jumps.size()));
    for (const SampleId sample : part.samples) {
      const LocationId location = profile_.stacks[profile_.samples()[sample].stack].location;
      const FrameId frame = profile_.locations[location].frame;
      const CostRow costs = profile_.costs(sample);
      graph_.add({node_of(frame), CallGraph::position_of(profile_, location)}, costs);
      charge_inlined_calls(location, frame, costs,
                           instructions_ ? costs[instructions_.index()] : 0);
    }
    for (const ArcId id : part.arcs) {
      const Transfer& arc = profile_.arcs()[id];
      const FrameId site = instances_.calling_frame(arc);
      const FrameId callee = profile_.outermost(profile_.locations[arc.target].frame);
      CallGraph::Position target = CallGraph::position_of(profile_, arc.target, callee);
      target.file = kEmptyString;
      graph_.add({node_of(site), CallGraph::position_of(profile_, arc.source, site),
                  CallGraph::Kind::kCall, node_of(callee), target},
                 profile_.inclusive_costs(id), {profile_.call_count(id)});
      charge_inlined_calls(arc.source, site, profile_.inclusive_costs(id), 0);
    }
    for (const JumpId id : part.jumps) {
      const Transfer& jump = profile_.jumps()[id];
      graph_.add_jump(profile_, id, node_of(profile_.locations[jump.source].frame),
                      node_of(profile_.locations[jump.target].frame));
    }
    for (const InlinedCallId id : inlined_calls_.ids()) {
      const auto [caller, callee] = inlined_calls_[id];
      const Frame& site = profile_.frames[caller];
      const EntryEstimate& estimate = estimates_[id];
      const NodeId target = node_of(callee);
      graph_.add({node_of(caller),
                  {estimate.lowest_address, site.file, site.line},
                  CallGraph::Kind::kCall,
                  target,
                  {estimate.lowest_address, kEmptyString, graph_.nodes[target].line}},
                 inlined_costs_[id.index()],
                 {estimate.lowest_address != 0 ? estimate.executions : 1});
    }
    return std::move(graph_);
  }

 private:
  using InlinedCallId = Id<struct InlinedCallTag>;

  void charge_inlined_calls(LocationId location, FrameId frame, CostRow costs, Cost executed) {
    const uint64_t address = profile_.locations[location].shown_address();
    for (FrameId caller; (caller = profile_.frames[frame].inlined_into); frame = caller) {
      InlinedCallId& call = call_to_frame_.grown_to(frame);
      if (!call) call = inlined_calls_.intern({caller, instances_.of(frame)});
      inlined_costs_.add(call.index(), costs);
      estimates_.grown_to(call).add(address, executed);
    }
  }

  NodeId node_of(FrameId frame) { return node_of(instances_.of(frame)); }

  NodeId node_of(InstanceId instance) {
    NodeId& node = nodes_.grown_to(instances_.leader_of(instance));
    if (node) return node;
    const FunctionId id = instances_[instance].function;
    std::string name = names_.full(id);
    const InlineInstances::Sharing sharing = instances_.sharing_of(instance);
    if (sharing != InlineInstances::Sharing::kEverywhere) {
      name += " [";
      for (InstanceId caller = instances_[instance].caller; caller;
           caller = instances_[caller].caller) {
        const bool is_outer = !instances_[caller].caller;
        if (is_outer || sharing == InlineInstances::Sharing::kNone) {
          name += fmt::format("in {}{}", names_.brief(instances_[caller].function),
                              is_outer ? "]" : " ");
        }
      }
    }
    const Function& function = profile_.functions[id];
    return node = graph_.nodes.push(
               {std::move(name), function.module, function.file, function.line, id});
  }

  const Profile& profile_;
  const FunctionNames& names_;
  const InlineInstances& instances_;
  CallGraph graph_;
  IdVector<InstanceId, NodeId> nodes_;
  Interner<InlinedCallId, std::pair<FrameId, InstanceId>> inlined_calls_;
  IdVector<FrameId, InlinedCallId> call_to_frame_;
  CostTable inlined_costs_;
  IdVector<InlinedCallId, EntryEstimate> estimates_;
  EventId instructions_;
};

}  // namespace

// One graph node for all copies of an inlined function can close a cycle that the program does not
// have, as when a copy in f calls g, and g has a copy too. With a node for each copy that cannot
// happen. So the copies start apart, and those of one function are merged if none of them reaches
// another. Failing that, the same is tried within each outer function. Only edges inside a strongly
// connected component of the fully merged graph can lead back, which keeps the searches small.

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
    outers_.push(caller ? outers_[caller] : id);
    leaders_.push(id);
    sharing_.push(caller ? Sharing::kNone : Sharing::kEverywhere);
    if (caller) callees_[caller].push_back(id);
  }
  for (const Transfer& arc : profile.arcs()) {
    callees_[of(calling_frame(arc))].push_back(outer_of(of(profile.locations[arc.target].frame)));
  }
  share_nodes();
}

FrameId InlineInstances::calling_frame(const Transfer& arc) const {
  const FrameId site = profile_.locations[arc.source].frame;
  return outer_of(of(site)) == outer_of(of(profile_.locations[arc.target].frame))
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
    std::map<InstanceId, std::vector<InstanceId>> by_outer;
    for (const InstanceId member : members) by_outer[outers_[member]].push_back(member);
    for (const auto& [outer, in_outer] : by_outer)
      try_to_share(in_outer, Sharing::kInOuterFunction);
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

/// Whether one member reaches another or itself. Once the budget of steps is spent, this says yes.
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

CallGraph graph_of_arcs(const Profile& profile, const ProfilePart& part, const FunctionNames& names,
                        const InlineInstances& instances) {
  return ArcGraphBuilder(profile, names, instances).build(part);
}

}  // namespace inlinegrind
