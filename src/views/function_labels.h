#pragma once

#include <string>

#include "model/names.h"
#include "views/function_totals.h"

namespace inlinegrind {

/// What to call each function that has a cost, next to its file and line or its module. That is its
/// name without the signature, unless another function would then look the same and `style` is not
/// the short one.
IdVector<FunctionId, std::string> function_labels(const Profile& profile,
                                                  const FunctionTotals& totals, NameStyle style);

}  // namespace inlinegrind
