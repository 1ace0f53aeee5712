// Stack repair for a binary of which only the debug file is at hand.
#pragma once

#include "model/profile.h"
#include "passes/symbolize/bind.h"

namespace inlinegrind {

/// Puts back the functions that DWARF's call sites show to have left by a tail call, and binds
/// their locations. Also removes a frame that was restored while the binary was stripped, if its
/// callee now turns out to be a piece of the same function.
void repair_from_described_calls(Profile& profile, Bindings& bindings);

}  // namespace inlinegrind
