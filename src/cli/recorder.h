#pragma once

#include "base/diagnostics.h"
#include "cli/record_request.h"
#include "cli/recorded_files.h"

namespace inlinegrind {

/// Runs perf record, and notes how the program ended. Ctrl-C and its like end the recording, not
/// this process. With `keep_stdout_clean`, the program's output goes to standard error.
/// Throws Error, with the remedy, if nothing was recorded.
void record(const RecordRequest& request, RecordedFiles& recording, bool keep_stdout_clean,
            Diagnostics& diagnostics);

}  // namespace inlinegrind
