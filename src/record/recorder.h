// The seam between the driver and whatever records a program.
//
// Each run has a process of its own, the supervisor, which starts the program or attaches to it. A
// Recorder works inside that process. All that it learns reaches the profile as a stream or as
// files, in a format that a reader knows.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"

namespace inlinegrind {

/// The last two have no name of their own, and follow from --heap.
enum class RecorderKind : uint8_t { kAuto, kPerf, kBuiltin, kValgrind, kHeaptrack, kDhat };
inline constexpr std::array<std::string_view, 4> kRecorderNames = {"auto", "perf", "builtin",
                                                                   "valgrind"};

/// What to record: a command, or processes that are running.
struct RecordRequest {
  static constexpr uint64_t kUsualFrequency = 999;

  /// For running processes, that of the first.
  std::vector<std::string> command;
  std::vector<pid_t> pids;
  RecorderKind recorder = RecorderKind::kAuto;
  /// Nanoseconds after which each run's recording ends.
  std::optional<uint64_t> duration;
  size_t runs = 1;
  /// The samples a second to aim at, for each busy thread.
  uint64_t frequency = kUsualFrequency;
  std::vector<std::string> perf_arguments;
  /// Where the recording stays; empty if it is kept only after a failure.
  std::string keep;
  /// Whether waits are recorded too.
  bool wall = false;
  /// Whether allocations are recorded, instead of time.
  bool heap = false;
  bool quiet = false;

  bool attaches() const { return !pids.empty(); }
  /// The program's name, as messages give it.
  std::string program() const;
  std::string command_line() const;
};

/// What the rest of the conversion allows a recording.
struct RecorderSetup {
  /// Whether the recording may be read as it is made, and never be stored.
  bool may_stream = false;
  /// An output goes to standard output, so the program's has to go to standard error.
  bool keeps_stdout_clean = false;
  bool shows_status = false;
};

/// What messages call the input of --record and --attach.
inline const std::string kRecordingName = "the recording";

/// A recorder cannot work here. The program has not started, so another may be tried.
class Unavailable : public Error {
 public:
  explicit Unavailable(std::string_view reason, std::string_view remedy = {})
      : Error("{}{}{}", reason, remedy.empty() ? "" : "; ", remedy) {}

  std::string_view reason() const {
    const std::string_view message = what();
    return message.substr(0, message.find("; "));
  }
};

class Supervisor;

class Recorder {
 public:
  virtual ~Recorder() = default;

  /// Whether it writes to Supervisor::stream(). If not, it makes files whose paths begin with
  /// Supervisor::path().
  virtual bool writes_stream() const = 0;
  /// Records one run, in the supervisor's process. It gets ready, calls Supervisor::begin(), and
  /// records while Supervisor::goes_on(). Before begin() it may throw Unavailable.
  virtual void record(Supervisor& supervisor) const = 0;
};

}  // namespace inlinegrind
