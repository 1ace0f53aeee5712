#pragma once

#include "binary/binary_store.h"
#include "binary/resolver.h"
#include "model/profile.h"

namespace inlinegrind {

/// If the profile is Cachegrind's, which names no binaries, moves the lines that its command's
/// program holds into that module. Symbolizing then gives them inlined functions.
void find_cachegrind_program(Profile& profile, BinaryStore& binaries, WorkerPool& pool,
                             InlineSource source, Diagnostics& diagnostics);

}  // namespace inlinegrind
