#pragma once

#include "record/recorder.h"

namespace inlinegrind {

/// Runs the program under callgrind, for exact counts. Throws Unavailable.
std::unique_ptr<Recorder> valgrind_recorder(const RecordRequest& request);
/// Runs the program under DHAT, for its allocations. Throws Unavailable.
std::unique_ptr<Recorder> dhat_recorder(const RecordRequest& request);

}  // namespace inlinegrind
