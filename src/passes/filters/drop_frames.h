#pragma once

#include "base/diagnostics.h"
#include "model/profile.h"

namespace inlinegrind {

/// Applies a pprof profile's own drop_frames and keep_frames, as pprof does. A dropped function
/// goes with all that it calls, and its cost stays with its caller.
void drop_uninteresting_frames(Profile& profile, Diagnostics& diagnostics);

}  // namespace inlinegrind
