#pragma once

#include <string_view>

// Where systems, toolchains and package managers keep code that is not the user's.
namespace inlinegrind {

/// Of a source file or a module.
bool is_installed_library(std::string_view path);

/// /usr/bin and its like, which hold interpreters, but perhaps also the user's installed program.
bool is_installed_program(std::string_view path);

/// The path up to a directory in which projects keep their copies of libraries, such as
/// "third_party". Empty if it has none.
std::string_view bundled_directory(std::string_view path);

/// For code of which only the name is known: the standard libraries, the best-known others, and
/// what starts a process or a thread.
bool is_library_name(std::string_view name);

}  // namespace inlinegrind
