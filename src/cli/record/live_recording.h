#pragma once

#include <filesystem>
#include <optional>
#include <thread>

#include "base/backlog.h"
#include "cli/child_process.h"
#include "cli/record/launcher.h"
#include "cli/record/record_request.h"
#include "cli/status_line.h"
#include "formats/format.h"
#include "formats/perf_data/sample_tally.h"

namespace inlinegrind {

/// A recording that is read while perf makes it. A thread of its own takes the bytes from the pipe
/// at once, so that perf loses no samples while the reader is busy. While this object lives, a
/// signal ends only the recording.
class LiveRecording {
 public:
  /// Starts perf. With `keep_stdout_clean`, the program's output goes to standard error.
  LiveRecording(const RecordRequest& request, const std::filesystem::path& directory,
                bool keep_stdout_clean, bool shows_status);
  LiveRecording(const LiveRecording&) = delete;
  LiveRecording& operator=(const LiveRecording&) = delete;
  /// Ends a recording that still goes on.
  ~LiveRecording() { stop(); }

  /// Returns when perf has ended. Throws Error, with the remedy, if it recorded nothing.
  void read(const std::string& name, ReadContext context);

  /// After read(), how the program failed, if it did.
  const std::string& failure() const { return failure_; }

 private:
  Ending wait_for_perf();
  void receive(const FileDescriptor& pipe);
  void stop();
  std::string status() const;

  const RecordRequest& request_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::optional<Launcher> launcher_;
  Backlog backlog_;
  SampleTally tally_;
  std::optional<ChildProcess> perf_;
  std::string failure_;
  std::exception_ptr receiver_failure_;
  std::thread receiver_;
  std::optional<StatusLine> status_line_;
};

}  // namespace inlinegrind
