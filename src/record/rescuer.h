#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/io/handles.h"
#include "base/process/signals.h"
#include "base/process/worker_pool.h"

namespace inlinegrind {

/// Saves a recording that exists only in this process's memory, should the run fail in any way.
class Rescuer {
 public:
  /// Forks, and so keeps the process's memory as it is now. After a failure, the child runs
  /// `prepare`. It then tries `save` with each path until one throws no Error, and prints that
  /// path.
  Rescuer(WorkerPool& pool, const std::function<void()>& prepare,
          const std::function<void(const std::string&)>& save,
          const std::vector<std::string>& paths);
  Rescuer(const Rescuer&) = delete;
  Rescuer& operator=(const Rescuer&) = delete;
  /// Saves the recording, unless dismiss() was called.
  ~Rescuer() { let_go(); }

  void dismiss();

 private:
  void let_go();

  pid_t child_ = -1;
  FileDescriptor lifeline_;
  std::optional<TerminationHook> termination_hook_;
};

}  // namespace inlinegrind
