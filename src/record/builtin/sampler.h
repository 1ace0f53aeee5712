#pragma once

#include <string>

#include "record/recorder.h"

namespace inlinegrind {

/// Samples over ptrace, which needs no program and no privilege. Throws Unavailable.
std::unique_ptr<Recorder> builtin_recorder(const RecordRequest& request);

/// Whether the executable at `path` uses ptrace itself, as debuggers and LeakSanitizer do.
bool uses_ptrace(const std::string& path);

}  // namespace inlinegrind
