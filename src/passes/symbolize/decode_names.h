#pragma once

#include "model/profile.h"

namespace inlinegrind {

/// Demangles the names that inputs left mangled, and keeps what they printed as the linkage name.
/// Functions that then have one name become one, but a call graph's nodes stay apart.
void decode_names(Profile& profile);

}  // namespace inlinegrind
