#pragma once

#include "binary/binary_store.h"
#include "model/profile.h"

namespace inlinegrind {

/// Leaves one frame where a function calls code that the compiler split off from it. Locations
/// must have their frames.
void join_split_parts(Profile& profile, const BinaryStore& binaries);

}  // namespace inlinegrind
