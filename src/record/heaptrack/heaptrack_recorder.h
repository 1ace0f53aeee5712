#pragma once

#include "record/recorder.h"

namespace inlinegrind {

/// Loads heaptrack's library into the program, and streams its raw data. Throws Unavailable.
std::unique_ptr<Recorder> heaptrack_recorder(const RecordRequest& request);

}  // namespace inlinegrind
