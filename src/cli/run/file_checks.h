// Checks on the files that the command line names. They run before anything is recorded or read.
// No output may replace an input or another output, under any of a file's names.
#pragma once

#include "cli/options/settings.h"

namespace inlinegrind {

/// Throws Error if a file or directory that an option names cannot be used.
void check_named_files(const Settings& settings);

/// Throws UsageError if an output would replace a file that the command line names.
void check_for_overwriting(const Settings& settings);

/// Throws UsageError if `output` would replace any file that the run has read, such as a binary.
void check_not_read(const std::string& output);

}  // namespace inlinegrind
