#include "record/perf/perf_command.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "base/error.h"
#include "base/io/input.h"
#include "base/process/terminal.h"
#include "base/text/text.h"
#include "base/text/wording.h"
#include "record/child_process.h"

namespace inlinegrind {
namespace {

bool may_profile_kernel() {
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = PERF_TYPE_SOFTWARE;
  event.config = PERF_COUNT_SW_CPU_CLOCK;
  event.disabled = 1;
  return static_cast<bool>(FileDescriptor(
      static_cast<int>(::syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC))));
}

}  // namespace

void check_recordable(const RecordRequest& request) {
  if (!can_run("perf")) {
    throw Error(
        "perf is not installed; install linux-perf (Debian), linux-tools-generic (Ubuntu) or perf "
        "(Fedora)");
  }
  if (!request.pid && !can_run(request.program()))
    throw Error("{}: no such program, or it is not executable", request.program());
  if (request.pid && ::kill(*request.pid, 0) != 0 && errno == ESRCH)
    throw Error("there is no process {}", *request.pid);
}

void announce_recording(const RecordRequest& request, Diagnostics& diagnostics) {
  if (request.passes({"-o", "--output"}))
    diagnostics.caution("perf's own --output has no effect here; --keep FILE keeps the recording");
  if (request.pid && request.seconds.empty() && !request.passes({"--quiet"}))
    say(printable(fmt::format("recording {} until it ends, or until Ctrl-C", request.program())));
}

bool can_stream(const RecordRequest& request) {
  const bool needs_files =
      request.passes({"--aio", "--buildid-all", "--kcore", "--max-size", "--off-cpu", "--overwrite",
                      "--switch-output", "--tail-synthesize", "--threads", "--timestamp-filename"});
  if (needs_files || !request.keep.empty()) return false;
  // A pipe carries build ids only with this option, which needs perf and Linux 5.12 or newer.
  const FileDescriptor nowhere(::open("/dev/null", O_WRONLY | O_CLOEXEC));
  const Ending trial = run_program({"perf", "record", "--buildid-mmap", "--dry-run"},
                                   {nowhere.get(), nowhere.get()});
  if (trial.was_interrupted) explain_empty_recording(request, trial);
  return trial.status == 0;
}

std::vector<std::string> perf_command(const RecordRequest& request, std::string_view output,
                                      const std::vector<std::string>& command) {
  std::vector<std::string> words = {"perf", "record"};
  const auto add = [&](const std::vector<std::string>& more) {
    words.insert(words.end(), more.begin(), more.end());
  };
  // What is converted at once needs no copies of the binaries in perf's cache.
  if (request.keep.empty()) add({"--no-buildid-cache"});
  // A pipe has no table of build ids, so each mapping has to carry its own. BPF programs are not
  // watched, because perf takes up to a second to stop that.
  if (output == kPipeOutput) add({"--buildid-mmap", "--no-bpf-event"});
  // jitdump files use the monotonic clock, and their times are compared with the samples'.
  if (!request.passes({"-k", "--clockid"})) add({"--clockid", "monotonic"});
  if (!request.passes({"-g", "--call-graph"})) add({"--call-graph", "dwarf,16384"});
  if (!request.passes({"-F", "--freq", "-c", "--count"})) add({"--freq", "999"});
  // perf falls back on user-space samples by itself, but still asks for the kernel's call chains,
  // and recent kernels refuse that.
  if (!may_profile_kernel()) add({"--user-callchains"});
  add(request.perf_arguments);
  if (request.wall) {
    // Naming any event takes away perf's default one.
    if (!request.passes({"-e", "--event"})) add({"--event", "cpu-clock"});
    add({"--switch-events", "--event", "context-switches/period=1/"});
  }
  add({"--output", std::string(output)});
  if (!request.pid) {
    add({"--"});
    add(command);
  } else {
    add({"--pid", std::to_string(*request.pid)});
    // With --pid, perf does not record its command, and only waits for it.
    if (!request.seconds.empty()) add({"--", "sleep", request.seconds});
  }
  return words;
}

/// perf exits with its command's status, or kills itself with the signal that killed the command.
std::string failure_in(const RecordRequest& request, const Ending& ending) {
  const int status = ending.status;
  if (request.pid) return {};
  if (ending.was_interrupted) return "was interrupted";
  if (WIFSIGNALED(status)) {
    return fmt::format("was killed by signal {} ({})", WTERMSIG(status),
                       ::strsignal(WTERMSIG(status)));
  }
  return status != 0 ? fmt::format("ended with status {}", WEXITSTATUS(status)) : "";
}

void note_ending(const RecordRequest& request, const Ending& ending, Diagnostics& diagnostics) {
  const std::string failure = failure_in(request, ending);
  if (failure.empty() || ending.was_interrupted) return;
  if (WIFSIGNALED(ending.status)) {
    diagnostics.caution("{} {}; the profile ends there", request.program(), failure);
  } else {
    diagnostics.note("{} {}", request.program(), failure);
  }
}

void explain_empty_recording(const RecordRequest& request, const Ending& ending) {
  constexpr int kPerfUsageStatus = 129;
  if (ending.was_interrupted) throw Error("interrupted before perf recorded anything");
  if (WIFEXITED(ending.status) && WEXITSTATUS(ending.status) == kPerfUsageStatus)
    throw Error("perf refused its arguments; its own message is above");
  const std::string setting = file_contents("/proc/sys/kernel/perf_event_paranoid");
  std::string_view level = setting;
  throw Error(
      "perf recorded nothing; its own message is above. If it is not permitted to, run "
      "\"sudo sysctl kernel.perf_event_paranoid=1\" (it is {}); "
      "a container also needs --cap-add PERFMON{}",
      setting.empty() ? "unknown" : take_line(level),
      request.pid ? ", and another user's process needs root" : "");
}

}  // namespace inlinegrind
