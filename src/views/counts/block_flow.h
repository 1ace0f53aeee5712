// Corrects sampled counts by the rule that a basic block runs as often as it is entered, and as
// often as it is left.
#pragma once

#include "views/counts/basic_blocks.h"

namespace inlinegrind {

/// Moves each block's count towards what its neighbours imply. Interrupts favour some instructions,
/// so a short block may have no sample however often it ran, and a compiler would take it for cold.
/// `per_sample` is the count that one sample on each instruction gives. `has_stacks` says that
/// a sample in a callee would have counted for its call.
void balance_flow(std::span<CountedInstruction> code, double per_sample, bool has_stacks);

}  // namespace inlinegrind
