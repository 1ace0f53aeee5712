#pragma once

#include <optional>

#include "formats/perf_script/header_line.h"
#include "replay/sample_stream.h"

namespace inlinegrind {

/// What a line of --show-switch-events or --show-task-events says of a thread's life. `labels` are
/// those of the line's own header.
std::optional<ThreadChange> thread_change_in(const HeaderLine& line, LabelsId labels);

}  // namespace inlinegrind
