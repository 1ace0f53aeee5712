#pragma once

#include <string>

namespace inlinegrind {

/// What --help prints, for 80 columns.
std::string help_text();

}  // namespace inlinegrind
