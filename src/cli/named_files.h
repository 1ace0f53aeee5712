#pragma once

#include "cli/settings.h"

namespace inlinegrind {

/// Throws Error if a file or directory that an option names cannot be used.
void check_named_files(const Settings& settings);

}  // namespace inlinegrind
