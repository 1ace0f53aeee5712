#pragma once

#include <span>

#include "passes/symbolize/doubts.h"
#include "passes/symbolize/host_expansion.h"

namespace inlinegrind {

/// Gives a call graph's locations the inlined frames that were found for them, and says what is
/// then an estimate.
void settle_graph_hosts(Profile& profile, std::span<const HostExpansion::Expanded> expanded,
                        IdVector<LocationId, Doubt>& doubts, Diagnostics& diagnostics);

}  // namespace inlinegrind
