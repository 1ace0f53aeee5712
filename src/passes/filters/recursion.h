#pragma once

#include "model/profile.h"

namespace inlinegrind {

/// Where a run of functions follows itself on a stack, as in f f f or f g f g, keeps it once. No
/// function's self or inclusive cost changes, and no call is made up.
void collapse_recursion(Profile& profile);

}  // namespace inlinegrind
