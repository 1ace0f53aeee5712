#pragma once

#include <map>
#include <vector>

#include "record/proc/process_image.h"
#include "record/supervisor.h"

namespace inlinegrind {

/// Tells what perf does not of the processes that it attaches to: where their sleeping threads
/// wait, and the mappings of a process whose main thread has ended.
class RunningProcesses {
 public:
  /// For before perf starts, since it may stop sleeping threads for a moment.
  RunningProcesses(Supervisor& supervisor, const std::vector<pid_t>& pids);

  /// The records of the mappings that perf will not find.
  std::string hidden_mappings() const;
  /// For when perf has begun, and so reports whatever the threads do next.
  void describe_waits();

 private:
  void learn_frame_pointer(ProcessImage& image, ThreadMoment at);
  void describe_wait(ProcessImage& image, ThreadMoment at);

  Supervisor& supervisor_;
  /// perf announces the mappings itself, so what these images write is not used.
  std::string bytes_;
  RecordWriter records_{bytes_};
  std::map<pid_t, ProcessImage> images_;
};

}  // namespace inlinegrind
