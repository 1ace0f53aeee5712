#pragma once

#include "model/profile.h"

namespace inlinegrind {

/// Forgets which thread and process each sample is from.
void merge_threads(Profile& profile);

}  // namespace inlinegrind
