// Puts inlined functions into a call graph such as Valgrind's. Every self cost and every real call
// has an address, and so a chain of inlined functions from its host down. The cost moves to the
// end of that chain, and is added to each made-up call along it. Nothing enters or leaves a host
// that did not before, so real functions keep their inclusive costs, and those of inlined ones are
// exact. Only how often an inlined function was entered has to be estimated.
#include "passes/graph/arc_graph.h"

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
        const bool is_host = !instances_[caller].caller;
        if (is_host || sharing == InlineInstances::Sharing::kNone) {
          name += fmt::format("in {}{}", names_.brief(instances_[caller].function),
                              is_host ? "]" : " ");
        }
      }
    }
    const Function& function = profile_.functions[id];
    return node =
               graph_.nodes.push({std::move(name), function.module, function.file, function.line});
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

CallGraph graph_of_arcs(const Profile& profile, const ProfilePart& part, const FunctionNames& names,
                        const InlineInstances& instances) {
  return ArcGraphBuilder(profile, names, instances).build(part);
}

}  // namespace inlinegrind
