#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "base/diagnostics.h"
#include "base/io/input.h"
#include "base/process/terminal.h"
#include "record/backlog.h"
#include "record/child_process.h"
#include "record/recorded_files.h"
#include "record/supervisor.h"

namespace inlinegrind {

/// A recording that is read while it is made.
struct LiveInput {
  Input& input;
  /// Blocks until the recording has ended. Returns false if it had no room to go on unread.
  std::function<bool()> wait_for_end;
};

/// One run under a Supervisor, as the converting process sees it. It is either live, and read
/// through stream(), or lies in files() once it has ended. While this object lives, a signal such
/// as Ctrl-C ends only the recording.
class RecordedRun {
 public:
  /// Returns when the recording has begun. Throws Unavailable or Error if it does not.
  RecordedRun(const Recorder& recorder, Assignment assignment, const RecorderSetup& setup,
              RecordedFiles& storage, Diagnostics& diagnostics);
  RecordedRun(const RecordedRun&) = delete;
  RecordedRun& operator=(const RecordedRun&) = delete;
  /// Ends a recording that still goes on.
  ~RecordedRun();

  bool is_live() const { return is_live_; }
  /// Gives a live recording to `read`, and returns when it has ended.
  void stream(const std::function<void(const LiveInput&)>& read);
  /// Waits for the end of a recording that is not live. Throws Error if it left no file.
  const std::vector<std::string>& files();

  /// Once the recording has ended: how the run failed, as RunOutcome::failure says it.
  const std::string& failure() const { return failure_; }
  /// Whether the user or a failure of the recorder ended it, so that no further run should follow.
  bool is_last() const { return is_last_; }

  /// `pause` is called at least every second during stream(), between two reads. Its argument says
  /// whether the reader is waiting for the end, and so has left the recent samples unread.
  void pause_with(std::function<void(bool)> pause) { pause_ = std::move(pause); }
  /// For a pause: calls `fork`. In the child, the recording ends with what has arrived so far.
  pid_t fork_copy(const std::function<pid_t()>& fork);

 private:
  struct Unmapper {
    void operator()(SampleCounts* counts) const;
  };

  /// False at their end.
  bool take_report();
  void receive(const FileDescriptor& pipe);
  void await_end();
  std::string status() const;

  RecordedFiles& storage_;
  Diagnostics& diagnostics_;
  bool is_live_;
  bool is_copy_ = false;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::unique_ptr<SampleCounts, Unmapper> counts_;
  Backlog backlog_;
  FileDescriptor reports_;
  std::optional<ChildProcess> supervisor_;
  std::thread receiver_;
  std::optional<StatusLine> status_line_;
  std::function<void(bool)> pause_;

  bool has_ended_ = false;
  std::vector<std::string> files_;
  std::string failure_ = "was recorded only in part";
  bool is_last_ = false;
};

}  // namespace inlinegrind
