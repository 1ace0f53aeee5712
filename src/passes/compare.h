#pragma once

#include "model/profile.h"

namespace inlinegrind {

/// Prepares a profile that holds a baseline: pairs up the events, and gives the functions and
/// threads of another build the identities of their namesakes. `normalize` scales the baseline to
/// the same totals. Throws Error if the two have no event in common.
void align_baseline(Profile& profile, bool normalize);

}  // namespace inlinegrind
