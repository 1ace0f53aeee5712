#pragma once

#include "passes/compare/usage.h"

namespace inlinegrind {

/// For each function, the one that it counts as in the comparison; null if that is itself. Adds a
/// function for each family that can be compared only as a whole.
IdVector<FunctionId, FunctionId> find_namesakes(Profile& profile, const Usage& baseline,
                                                const Usage& current);

}  // namespace inlinegrind
