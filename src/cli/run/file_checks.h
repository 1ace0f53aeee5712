// No output may replace an input, or another output, under any of a file's names.
#pragma once

#include "cli/options/settings.h"

namespace inlinegrind {

/// Throws Error if a file or directory that an option names cannot be used.
void check_named_files(const Settings& settings);

/// Checks what the command line shows. Throws UsageError.
void check_for_overwriting(const Settings& settings);

/// Checks against all that has been read since, such as the binaries and a directory's files.
/// Throws UsageError.
void check_not_read(const std::string& output);

}  // namespace inlinegrind
