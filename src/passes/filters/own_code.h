#pragma once

// Tells the user's own code from that of libraries, for --mine.

#include <span>
#include <string>
#include <string_view>

#include "model/profile.h"
#include "passes/renaming.h"

namespace inlinegrind {

/// Whether a source file or a module lies where systems and package managers install libraries.
bool is_installed_library(std::string_view path);

/// Whether it is in /usr/bin or the like, which hold interpreters but perhaps the user's program.
bool is_installed_program(std::string_view path);

/// The path up to a directory in which projects keep their copies of libraries, such as
/// "third_party". Empty if it has none.
std::string_view bundled_directory(std::string_view path);

/// For code of which only the name is known. True for the standard libraries, other well-known
/// libraries, and the code that starts a process or a thread.
bool is_library_name(std::string_view name);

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
