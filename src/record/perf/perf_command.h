// Which perf is run, and with which options.
#pragma once

#include "record/recorder.h"

namespace inlinegrind {

/// Whether the user gives perf an option that starts like one of these.
bool passes_to_perf(const RecordRequest& request, std::initializer_list<std::string_view> options);

/// Whether this process may open such an event. perf may have more rights than it.
bool may_sample(bool with_kernel);

struct PerfCommand {
  /// perf's workload prints this line on standard error when perf has begun to record.
  static constexpr std::string_view kReady = "inlinegrind-ready";
  /// perf takes commands from this descriptor.
  static constexpr int kControl = 3;

  /// Finds a perf that works. Throws Unavailable.
  explicit PerfCommand(const RecordRequest& recording);

  /// perf records until a line or the end comes on its standard input. `path` is not used if it
  /// writes to a pipe.
  std::vector<std::string> words(const std::vector<pid_t>& pids, const std::string& path) const;
  /// After perf has failed with `message`: changes an option that may be the cause. False if none
  /// is.
  bool relax(std::string_view message);

  /// Whether its records have the times of the monotonic clock, as notes do.
  bool is_monotonic() const { return !passes_to_perf(request, {"-k", "--clockid"}); }
  /// Whether its samples are meant to stand for all the processor time of the program.
  bool samples_all_time() const;

  const RecordRequest& request;
  std::string program;
  /// It writes to a pipe, with each file's build id in its mapping.
  bool writes_pipe = false;
  bool has_large_buffers = true;
  bool asks_for_kernel_chains = true;
};

}  // namespace inlinegrind
