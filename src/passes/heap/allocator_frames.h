#pragma once

#include "model/profile.h"

namespace inlinegrind {

/// Ends each stack of a heap profile at the line that called the allocator. Profilers differ in how
/// much of the allocator they show, and without it their stacks are the same.
void fold_allocator_frames(Profile& profile);

}  // namespace inlinegrind
