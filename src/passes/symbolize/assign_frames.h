// The last step of symbolizing: the answers go into the profile.
#pragma once

#include "passes/symbolize/resolve.h"

namespace inlinegrind {

/// Gives every location its frames. Where a binary says nothing, the input's names stay, and
/// without those the module's name stands in. What is approximate is noted.
void assign_frames(Profile& profile, ResolvedAddresses resolved, BinaryStore& binaries,
                   Diagnostics& diagnostics);

}  // namespace inlinegrind
