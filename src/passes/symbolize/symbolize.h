#pragma once

#include "binary/binary_store.h"
#include "binary/resolver.h"
#include "model/profile.h"

namespace inlinegrind {

/// Gives every location its frames, resolving each distinct address once. Names from the input are
/// the fallback, and after them the module's name. What is approximate is noted.
void symbolize(Profile& profile, BinaryStore& binaries, InlineSource source,
               Diagnostics& diagnostics);

}  // namespace inlinegrind
