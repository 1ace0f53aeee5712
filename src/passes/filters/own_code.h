#pragma once

#include <span>
#include <string>

#include "model/profile.h"
#include "passes/renaming.h"

namespace inlinegrind {

struct OwnCode {
  /// Marks such as [truncated] are not own.
  IdVector<FunctionId, bool> functions;
  /// What was taken as own, to follow "own code is". Empty if nothing was.
  std::string description;
};

/// Tells the user's own functions from those of libraries, by where their sources and modules are.
/// If there are `directories`, own code is exactly what lies under them, before or after
/// `names` have mapped its path.
OwnCode find_own_code(const Profile& profile, std::span<const std::string> directories,
                      const NamePolicy& names = {});

/// The file that declares each function or, failing that, one that has a line of it.
IdVector<FunctionId, StringId> source_files_of_functions(const Profile& profile);

}  // namespace inlinegrind
