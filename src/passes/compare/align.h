#pragma once

#include "base/diagnostics.h"
#include "model/profile.h"

namespace inlinegrind {

/// Gives the functions and threads of the baseline, which may be of another build, the identities
/// of their namesakes on the current side.
void align_baseline(Profile& profile, Diagnostics& diagnostics);

}  // namespace inlinegrind
