#pragma once

#include "base/io/output.h"
#include "base/process/worker_pool.h"
#include "views/graph/call_graph.h"

namespace inlinegrind {

/// The path for "ob=". KCachegrind runs objdump on it, so it is that of the file that we read.
inline const std::string& object_path(const Module& module) {
  return module.found_at.empty() ? module.path : module.found_at;
}

/// Prints the functions of a graph, in an order that depends only on their names and positions.
void print_call_graph(const Profile& profile, const CallGraph& graph, bool with_addresses,
                      WorkerPool& pool, Output& output);

}  // namespace inlinegrind
