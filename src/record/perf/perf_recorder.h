#pragma once

#include <span>

#include "record/recorder.h"

namespace inlinegrind {

/// Runs perf record: into a pipe if `setup` and perf's options allow that, and else into files.
std::unique_ptr<Recorder> record_with_perf(const RecordRequest& request, const RecorderSetup& setup,
                                           Diagnostics& diagnostics);

/// main() calls this first. It returns at once, unless perf started this process as the launcher of
/// a recorded program. Then the process becomes that program.
void become_program_if_launcher(std::span<char*> argv);

}  // namespace inlinegrind
