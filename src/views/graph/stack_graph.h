// Builds a CallGraph from sampled stacks. stack_graph.cpp explains how recursion is handled.
#pragma once

#include "views/graph/call_graph.h"

namespace inlinegrind {

struct StackGraphOptions {
  /// Write recursion as plain edges, and leave the cycles to the viewer.
  bool keep_cycles = false;
  /// Make a separate graph node for each chain of this many callers of a function.
  size_t separate_callers = 0;
};

/// The call graph of sampled stacks, without cycles and with exact inclusive costs.
/// docs/outputs.md has the encoding of recursion.
CallGraph graph_of_stacks(const Profile& profile, const ProfilePart& part,
                          const FunctionNames& names, const StackGraphOptions& options);

}  // namespace inlinegrind
