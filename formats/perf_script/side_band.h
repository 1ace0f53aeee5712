#pragma once

#include "formats/perf_script/header_line.h"
#include "replay/tasks.h"

namespace inlinegrind {

/// Applies a "PERF_RECORD_..." line of --show-mmap-events or --show-task-events. Returns the
/// process if the line mapped user code. Lines of other kinds are ignored.
std::optional<int32_t> apply_side_band_line(const HeaderLine& header, Tasks& tasks);

}  // namespace inlinegrind
