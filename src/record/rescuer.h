#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/io/handles.h"
#include "base/process/signals.h"
#include "base/process/worker_pool.h"
#include "record/recorded_run.h"

namespace inlinegrind {

/// Saves a recording that exists only in this process's memory, should the process fail in any way.
class Rescuer {
 public:
  struct Steps {
    /// Makes the profile fit to be written, and opens binaries only if its argument is true.
    /// Returns false if there is nothing to save.
    std::function<bool(bool)> prepare;
    std::function<void(const std::string&)> save;
    /// Each is tried until saving throws no Error.
    std::vector<std::string> paths;
  };

  Rescuer(WorkerPool& pool, Steps steps) : pool_(pool), steps_(std::move(steps)) {}
  Rescuer(const Rescuer&) = delete;
  Rescuer& operator=(const Rescuer&) = delete;
  /// Saves the recording, unless dismiss() was called.
  ~Rescuer() { let_go(); }

  /// Calls `read`, which streams `run`, and keeps what it has read every few seconds.
  void guard(RecordedRun& run, const std::function<void()>& read);
  /// Keeps the process's memory as it is now, until the next call.
  void keep();
  void dismiss();

 private:
  enum class Role : uint8_t { kConverter, kSleeper, kCheckpoint };
  using Fork = std::function<pid_t()>;

  void fork_sleeper(const Fork& fork);
  void fork_checkpoint(const Fork& fork);
  /// A forked copy does not return from this.
  void save_if_copy();
  void let_go();

  WorkerPool& pool_;
  Steps steps_;
  Role role_ = Role::kConverter;
  std::chrono::steady_clock::time_point kept_at_ = std::chrono::steady_clock::now();
  pid_t sleeper_ = -1;
  pid_t checkpoint_ = -1;
  FileDescriptor lifeline_;
  std::optional<TerminationHook> termination_hook_;
};

}  // namespace inlinegrind
