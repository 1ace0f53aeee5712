#pragma once

#include <string>

#include "model/profile.h"
#include "passes/renaming.h"

namespace inlinegrind {

/// The readable name of each function, from a profile that has full names. Functions share one
/// only if they share their full name; FunctionNames tells those apart.
IdVector<FunctionId, std::string> readable_names_of(const Profile& profile);

}  // namespace inlinegrind
