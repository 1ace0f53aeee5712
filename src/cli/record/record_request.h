#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/options.h"

namespace inlinegrind {

/// What perf is to record: a command, or a process that is running.
struct RecordRequest {
  std::vector<std::string> command;
  std::optional<int32_t> pid;
  /// For how long to watch that process, as a decimal number; empty for no limit.
  std::string seconds;
  std::vector<std::string> perf_arguments;
  /// Where the recording stays; empty if it is kept only after a failure.
  std::string keep;
  /// Whether waits are recorded too.
  bool wall = false;

  /// The program's name, as messages give it.
  std::string program() const;
  std::string command_line() const;
  /// Whether the user gives perf an option that starts like one of these.
  bool passes(std::initializer_list<std::string_view> options) const;
};

/// Empty without --record or --attach. Throws UsageError.
std::optional<RecordRequest> record_request(const OptionValues& options,
                                            const std::vector<std::string>& operands);

}  // namespace inlinegrind
