#pragma once

#include <string>
#include <vector>

#include "passes/graph/call_graph.h"
#include "passes/graph/function_names.h"
#include "passes/graph/stand_ins.h"

namespace inlinegrind {

/// Makes and names the nodes of a graph of sampled stacks, each when it is first asked for.
class StackNodes {
 public:
  StackNodes(const Profile& profile, const FunctionNames& names, CallGraph& graph)
      : profile_(profile), names_(names), graph_(graph) {}

  NodeId of_function(FunctionId function);
  /// "f'g'h", as Valgrind names f when g called it and h called g. `context` is innermost first.
  NodeId in_context(const std::vector<FunctionId>& context);
  /// Every stack needs a root that nothing calls, or a function that is also called loses its cost.
  NodeId of_thread(StringId thread);

  NodeId called_again(NodeId callee, NodeId caller) {
    return stand_in(callee, caller, StandInKind::kCalled);
  }
  NodeId calling_again(NodeId caller, NodeId callee) {
    return stand_in(caller, callee, StandInKind::kCalling);
  }

 private:
  NodeId add(CallGraph::Node node, std::string brief);
  NodeId add_function(FunctionId id, const std::string& suffix);
  NodeId stand_in(NodeId original, NodeId other, StandInKind kind);

  const Profile& profile_;
  const FunctionNames& names_;
  CallGraph& graph_;
  IdVector<NodeId, std::string> brief_names_;
  absl::flat_hash_map<FunctionId, NodeId> functions_;
  absl::flat_hash_map<std::vector<FunctionId>, NodeId> contexts_;
  absl::flat_hash_map<StringId, NodeId> threads_;
  absl::flat_hash_map<std::tuple<NodeId, NodeId, StandInKind>, NodeId> stand_ins_;
};

}  // namespace inlinegrind
