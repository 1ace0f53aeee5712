#pragma once

#include "passes/graph/call_graph.h"
#include "passes/graph/function_names.h"
#include "passes/graph/inline_instances.h"

namespace inlinegrind {

/// The call graph of a profile that was one already. Self costs and real calls move to their
/// innermost frames, and both are added to every inlined call above them.
CallGraph graph_of_arcs(const Profile& profile, const ProfilePart& part, const FunctionNames& names,
                        const InlineInstances& instances);

}  // namespace inlinegrind
