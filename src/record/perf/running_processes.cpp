#include "record/perf/running_processes.h"

#include <sys/ptrace.h>
#include <sys/wait.h>

#include "record/proc/interrupted_calls.h"

namespace inlinegrind {
namespace {

char state_of(pid_t tid) {
  return TaskStat::parse(ProcFile(tid, "stat").read()).value_or(TaskStat{.state = 'X'}).state;
}

std::vector<pid_t> living_threads_of(pid_t pid) {
  std::vector<pid_t> threads = threads_of(pid);
  std::erase_if(threads, [](pid_t tid) { return TaskStat{.state = state_of(tid)}.has_ended(); });
  return threads;
}

}  // namespace

RunningProcesses::RunningProcesses(Supervisor& supervisor, const std::vector<pid_t>& pids)
    : supervisor_(supervisor) {
  for (const pid_t pid : pids) {
    for (const pid_t tid : living_threads_of(pid)) {
      ProcessImage& image = images_.try_emplace(pid, tid, records_).first->second;
      if (supervisor.request().wall && kKnowsRegisters) learn_frame_pointer(image, {pid, tid});
    }
  }
}

void RunningProcesses::learn_frame_pointer(ProcessImage& image, ThreadMoment at) {
  const std::optional<BlockedCall> blocked = BlockedCall::parse(ProcFile(at.tid, "syscall").read());
  if (!blocked || !is_safe_to_stop(in_64_bit_terms(blocked->call, image)) ||
      state_of(at.tid) != 'S' || !trace(PTRACE_SEIZE, at.tid))
    return;
  int status = 0;
  trace(PTRACE_INTERRUPT, at.tid);
  ::waitpid(at.tid, &status, __WALL);
  if (const std::optional<StoppedRegisters> registers = StoppedRegisters::of(at.tid)) {
    image.remember(*registers, image.copy(at, *registers));
    restart_failed_call(at.tid, *registers);
  }
  const bool is_signal = WIFSTOPPED(status) && status >> 16 == 0;
  trace(PTRACE_DETACH, at.tid, is_signal ? WSTOPSIG(status) : 0);
}

std::string RunningProcesses::hidden_mappings() const {
  std::string bytes;
  RecordWriter records(bytes);
  for (const auto& [pid, image] : images_) {
    const std::vector<pid_t> threads = living_threads_of(pid);
    if (!threads.empty() && threads.front() != pid)
      ProcessImage(threads.front(), records).announce_mappings({pid, threads.front()});
  }
  return bytes;
}

void RunningProcesses::describe_waits() {
  if (!supervisor_.request().wall) return;
  for (auto& [pid, image] : images_) {
    for (const pid_t tid : living_threads_of(pid)) describe_wait(image, {pid, tid, nanos_on()});
  }
}

void RunningProcesses::describe_wait(ProcessImage& image, ThreadMoment at) {
  ProcFile times(at.tid, "schedstat");
  const std::optional<SchedulerTimes> before = SchedulerTimes::parse(times.read());
  if (state_of(at.tid) == 'R') return;
  const std::optional<BlockedCall> blocked = BlockedCall::parse(ProcFile(at.tid, "syscall").read());
  if (blocked && kKnowsRegisters) {
    const Snapshot snapshot = image.peek(at, *blocked).snapshot;
    if (SchedulerTimes::parse(times.read()) == before)
      supervisor_.records().stack(NoteKind::kBlockedStack, at, snapshot);
  }
  supervisor_.records().note({NoteKind::kAsleep, at.time, at.pid, at.tid});
}

}  // namespace inlinegrind
