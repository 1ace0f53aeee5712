#pragma once

#include "binary/binary_store.h"
#include "model/profile.h"

namespace inlinegrind {

/// Says what share of a symbolized profile is cut off, unresolved, without debug information or
/// unoptimized, with the worst modules and what to do.
void report_losses(const Profile& profile, BinaryStore& binaries, Diagnostics& diagnostics);

}  // namespace inlinegrind
