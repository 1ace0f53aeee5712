#pragma once

#include "base/output.h"
#include "base/worker_pool.h"
#include "passes/graph/call_graph.h"

namespace inlinegrind {

/// Prints the functions of a graph, in an order that depends only on their names and positions.
void print_call_graph(const Profile& profile, const CallGraph& graph, bool with_addresses,
                      WorkerPool& pool, Output& output);

}  // namespace inlinegrind
