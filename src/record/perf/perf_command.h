// How perf record is run, and what its ending means.
#pragma once

#include "base/diagnostics.h"
#include "record/child_process.h"
#include "record/recorder.h"

namespace inlinegrind {

constexpr std::string_view kPipeOutput = "-";

/// Throws Error if perf or the program is missing.
void check_recordable(const RecordRequest& request);
void announce_recording(const RecordRequest& request, Diagnostics& diagnostics);

/// Whether perf can write this recording to a pipe, with each file's build id in its mapping.
bool can_stream(const RecordRequest& request);

/// `command` stands in for the request's own.
std::vector<std::string> perf_command(const RecordRequest& request, std::string_view output,
                                      const std::vector<std::string>& command);

/// How the recorded program failed, as RunOutcome::failure says it. Empty if it did not.
std::string failure_in(const RecordRequest& request, const Ending& ending);

void note_ending(const RecordRequest& request, const Ending& ending, Diagnostics& diagnostics);
/// Throws Error, with the remedy.
[[noreturn]] void explain_empty_recording(const RecordRequest& request, const Ending& ending);

}  // namespace inlinegrind
