#pragma once

#include "record/recorder.h"

namespace inlinegrind {

/// Records with perf: into a pipe if perf's options allow that, and else into files. Throws
/// Unavailable.
std::unique_ptr<Recorder> perf_recorder(const RecordRequest& request);

}  // namespace inlinegrind
