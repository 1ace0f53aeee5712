#pragma once

#include <span>
#include <string>
#include <vector>

#include "passes/readable/function_name.h"

namespace inlinegrind {

/// Outlines of functions that would otherwise share one, each with the few arguments in which they
/// differ. Some may still be equal, where that would take too many or too long ones.
std::vector<std::string> outlines_that_differ(std::span<const FunctionName> names);

}  // namespace inlinegrind
