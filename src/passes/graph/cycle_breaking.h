#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <utility>

#include "passes/graph/call_graph.h"

namespace inlinegrind {

/// A caller and its callee.
using NodePair = std::pair<NodeId, NodeId>;

/// The calls that must give way for the rest to have no cycle; the heaviest are kept first. The
/// choice depends on the names of the nodes, and not on the order of the input.
absl::flat_hash_set<NodePair> lightest_cycle_closers(
    const CallGraph& graph, const absl::flat_hash_map<NodePair, Cost>& weights);

}  // namespace inlinegrind
