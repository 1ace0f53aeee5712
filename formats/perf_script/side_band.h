#pragma once

#include "formats/perf_script/header_line.h"
#include "replay/tasks.h"

namespace inlinegrind {

struct MappedCode {
  int32_t pid;
  Placement placement;
};

/// Applies a "PERF_RECORD_..." line of --show-mmap-events or --show-task-events, and returns what
/// it mapped into a process. Lines of other kinds are ignored.
std::optional<MappedCode> apply_side_band_line(const HeaderLine& header, Tasks& tasks);

}  // namespace inlinegrind
