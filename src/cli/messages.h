// What is said on standard error.
#pragma once

#include <string_view>

#include "base/diagnostics.h"

namespace inlinegrind {

/// One message, after the program's name. The caller has made it printable.
void say(std::string_view message);

/// The warnings, and then the notes.
void print_diagnostics(const Diagnostics& diagnostics);

}  // namespace inlinegrind
