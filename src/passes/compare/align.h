#pragma once

#include "base/diagnostics.h"
#include "model/profile.h"

namespace inlinegrind {

/// Prepares a profile that holds a baseline: pairs up the events, and gives the functions and
/// threads of another build the identities of their namesakes. Throws Error if the two have no
/// event in common.
void align_baseline(Profile& profile, Diagnostics& diagnostics);

}  // namespace inlinegrind
