#pragma once

#include "model/profile.h"

namespace inlinegrind {

/// Gives the processes and threads of each run the ids of their counterparts in the first run that
/// has them, so that the mean of the runs has as many as one run does.
void match_threads_of_runs(Profile& profile);

}  // namespace inlinegrind
