#include "record/recorder.h"

#include <fmt/ranges.h>

#include "base/io/read_files.h"
#include "base/text/text.h"

namespace inlinegrind {

std::string RecordRequest::program() const {
  if (command.empty()) return fmt::format("process {}", pids.front());
  // A server may have rewritten its first word to hold its whole command line, or its client.
  std::string_view first = command.front();
  return std::string(attaches() && !FileKey::of(command.front()) ? take_word(first) : first);
}

std::string RecordRequest::command_line() const {
  return fmt::format("{}", fmt::join(command, " "));
}

}  // namespace inlinegrind
