#pragma once

#include <string>
#include <vector>

namespace inlinegrind {

/// Runs `command` under perf record, into `path`. Ctrl-C ends the recording, not this process.
/// With `keep_stdout_clean`, the command's output goes to standard error.
/// Returns perf's wait status; throws Error, with the remedy, if nothing was recorded.
int record_command(const std::vector<std::string>& command,
                   const std::vector<std::string>& perf_arguments, const std::string& path,
                   bool keep_stdout_clean);

}  // namespace inlinegrind
