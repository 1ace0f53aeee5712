#pragma once

#include "base/diagnostics.h"
#include "model/profile.h"

namespace inlinegrind {

/// The baseline may be of another build. This gives its functions and threads the ids of their
/// namesakes, that is, of the functions and threads that correspond to them on the current side.
void align_baseline(Profile& profile, Diagnostics& diagnostics);

}  // namespace inlinegrind
