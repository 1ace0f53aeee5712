// The seam between the driver and whatever records a program.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostics.h"
#include "base/io/input.h"
#include "record/recorded_files.h"

namespace inlinegrind {

/// What to record: a command, or a process that is running.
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

/// What messages call the input of --record and --attach.
inline const std::string kRecordingName = "the recording";

/// A recording that is read while it is made.
struct LiveInput {
  Input& input;
  /// The name of a thread that only starts the recorded program; empty if there is none.
  std::string_view launcher;
  /// Blocks until the recording has ended. Returns false if it had no room to go on unread.
  std::function<bool()> wait_for_end;
};

/// What the rest of the run allows a recorder.
struct RecorderSetup {
  /// Whether the recording may be read as it is made, and never be stored.
  bool may_stream = false;
  /// An output goes to standard output, so the program's has to go to standard error.
  bool keeps_stdout_clean = false;
  bool shows_status = false;
};

/// One recording of a program. It is either live, and read through stream(), or has ended and lies
/// in files(). Either way its bytes are in a format that the registry can read.
class Recorder {
 public:
  /// Throws Error if the recording could not be kept where `request` asks.
  explicit Recorder(const RecordRequest& request) : storage_(request.keep) {}
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  virtual ~Recorder() = default;

  virtual bool is_live() const = 0;
  /// Gives a live recording to `read`, and returns when it has ended. Throws Error, with the
  /// remedy, if nothing was recorded.
  virtual void stream(const std::function<void(const LiveInput&)>& read) = 0;
  /// During a live recording, a signal such as Ctrl-C ends only the recording. After this call it
  /// ends this process again.
  virtual void release_signals() = 0;
  const std::vector<std::string>& files() const { return storage_.files(); }

  /// Once the recording has ended: how the program failed, as RunOutcome::failure says it.
  const std::string& failure() const { return failure_; }
  /// A directory of this recording's own, which stays if it holds anything.
  const std::filesystem::path& directory() const { return storage_.directory(); }
  /// The outputs are safe, so the recording goes, unless the user keeps it.
  void discard() { storage_.discard(); }

 protected:
  RecordedFiles storage_;
  std::string failure_;
};

/// Chooses the recorder. A live recording is only started here, and any other is made to its end.
/// Throws Error, with the remedy.
std::unique_ptr<Recorder> start_recording(const RecordRequest& request, const RecorderSetup& setup,
                                          Diagnostics& diagnostics);

}  // namespace inlinegrind
