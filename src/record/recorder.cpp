#include "record/recorder.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "base/io/read_files.h"
#include "base/text/text.h"
#include "record/perf/perf_recorder.h"

namespace inlinegrind {

std::string RecordRequest::program() const {
  if (command.empty()) return fmt::format("process {}", *pid);
  // A server may have rewritten its first word to hold its whole command line, or its client.
  std::string_view first = command.front();
  return std::string(pid && !FileKey::of(command.front()) ? take_word(first) : first);
}

std::string RecordRequest::command_line() const {
  return fmt::format("{}", fmt::join(command, " "));
}

bool RecordRequest::passes(std::initializer_list<std::string_view> options) const {
  return std::ranges::any_of(perf_arguments, [&](const std::string& argument) {
    return std::ranges::any_of(
        options, [&](std::string_view option) { return argument.starts_with(option); });
  });
}

std::unique_ptr<Recorder> start_recording(const RecordRequest& request, const RecorderSetup& setup,
                                          Diagnostics& diagnostics) {
  return record_with_perf(request, setup, diagnostics);
}

}  // namespace inlinegrind
