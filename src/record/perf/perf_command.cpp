#include "record/perf/perf_command.h"

#include <fmt/ranges.h>
#include <glob.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <bit>
#include <cstring>

#include "base/text/text.h"
#include "formats/perf_data/file/notes.h"
#include "record/child_process.h"
#include "record/proc/proc_files.h"
#include "record/program.h"

namespace inlinegrind {
namespace {

constexpr uint64_t kLargestCopy = 65528;
/// For high rates, at which larger copies would overrun the buffers.
constexpr uint64_t kSmallCopy = 16384;
/// What the kernel lets any user lock for each CPU, and perf's default.
constexpr uint64_t kUsualBuffer = 512 << 10;

/// On Ubuntu, the perf in $PATH is a script that fails unless a package matches the running kernel.
/// The programs that it would choose from work with any kernel.
std::vector<std::string> perf_candidates() {
  if (const char* named = std::getenv("PERF"); named != nullptr && *named != '\0') {
    if (!can_run(named)) throw Error("$PERF is {}, which is no program", named);
    return {named};
  }
  if (!can_run("perf")) return {};
  std::vector<std::string> candidates;
  glob_t found{};
  if (::glob("/usr/lib/linux-tools{/,-}*/perf", GLOB_BRACE, nullptr, &found) == 0)
    candidates.assign(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  ::globfree(&found);
  std::ranges::sort(candidates, [](const std::string& left, const std::string& right) {
    return ::strverscmp(left.c_str(), right.c_str()) > 0;
  });
  candidates.insert(candidates.begin(), "perf");
  return candidates;
}

bool succeeds(const std::vector<std::string>& words) {
  const FileDescriptor nowhere(::open("/dev/null", O_WRONLY | O_CLOEXEC));
  const Ending ending = run_program(words, {nowhere.get(), nowhere.get()});
  if (ending.was_interrupted) throw Error("interrupted before anything was recorded");
  return ending.status == 0;
}

/// The largest buffer for each CPU that this user may have, within reason.
uint64_t largest_buffer() {
  constexpr uint64_t kMostInAll = 128 << 20;
  constexpr uint64_t kMostForOne = 32 << 20;
  constexpr int kLockCapability = 14;
  const auto cpus = static_cast<uint64_t>(::sysconf(_SC_NPROCESSORS_CONF));
  const uint64_t capabilities =
      parse_hex(field_in(ProcFile(::getpid(), "status").read(), "CapEff")).value_or(0);
  rlimit locked{};
  ::getrlimit(RLIMIT_MEMLOCK, &locked);
  const uint64_t extra = (capabilities >> kLockCapability & 1) != 0
                             ? kMostInAll
                             : std::min<uint64_t>(locked.rlim_cur, kMostInAll);
  return std::min(std::bit_floor(kUsualBuffer + extra / cpus), kMostForOne);
}

/// Whole stacks matter more than many samples. So the rate falls if a CPU's buffer would hold less
/// than 30 ms of them, or if all CPUs together would make more than a gigabyte a second.
uint64_t affordable_frequency(uint64_t wanted, uint64_t copy, uint64_t buffer) {
  constexpr uint64_t kLeast = 249;
  cpu_set_t usable;
  const uint64_t cpus =
      ::sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : 1;
  const uint64_t most = std::min(buffer / copy * 1000 / 30, (uint64_t{1} << 30) / copy / cpus);
  return std::min(wanted, std::max(most, kLeast) | 1);
}

bool chooses_own_targets(const RecordRequest& request) {
  return passes_to_perf(request, {"-a", "--all-cpus", "-C", "--cpu", "-G", "--cgroup", "-p",
                                  "--pid", "-t", "--tid", "-u", "--uid"});
}

}  // namespace

bool passes_to_perf(const RecordRequest& request, std::initializer_list<std::string_view> options) {
  return std::ranges::any_of(request.perf_arguments, [&](const std::string& argument) {
    return std::ranges::any_of(
        options, [&](std::string_view option) { return argument.starts_with(option); });
  });
}

bool may_sample(bool with_kernel) {
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = PERF_TYPE_SOFTWARE;
  event.config = PERF_COUNT_SW_CPU_CLOCK;
  event.disabled = 1;
  event.exclude_kernel = with_kernel ? 0 : 1;
  return static_cast<bool>(FileDescriptor(
      static_cast<int>(::syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC))));
}

PerfCommand::PerfCommand(const RecordRequest& recording) : request(recording) {
  const std::vector<std::string> candidates = perf_candidates();
  for (const std::string& candidate : candidates) {
    // A pipe carries build ids only with this option, which needs perf and Linux 5.12 or newer.
    const bool is_recent = succeeds({candidate, "record", "--buildid-mmap", "--dry-run"});
    if (!is_recent && !succeeds({candidate, "--version"})) continue;
    program = candidate;
    writes_pipe = is_recent && !passes_to_perf(request, {"--aio", "--buildid-all", "--kcore",
                                                         "--max-size", "--off-cpu", "--overwrite",
                                                         "--switch-output", "--tail-synthesize",
                                                         "--threads", "--timestamp-filename"});
    return;
  }
  throw Unavailable(candidates.empty() ? "perf is not installed" : "perf does not run",
                    "install linux-perf (Debian), linux-tools-generic (Ubuntu) or perf (Fedora)");
}

bool PerfCommand::samples_all_time() const {
  return !chooses_own_targets(request) &&
         !passes_to_perf(request, {"-e", "--event", "-D", "--delay", "-i", "--no-inherit",
                                   "--all-user", "--all-kernel", "--control"});
}

bool PerfCommand::relax(std::string_view message) {
  if (contains(message, "error mapping pages") || contains(message, "failed to mmap"))
    return std::exchange(has_large_buffers, false);
  // perf falls back on user-space samples by itself, but still asks for the kernel's call chains,
  // and recent kernels refuse that.
  return !may_sample(true) && std::exchange(asks_for_kernel_chains, false);
}

std::vector<std::string> PerfCommand::words(const std::vector<pid_t>& pids,
                                            const std::string& path) const {
  std::vector<std::string> words = {program, "record"};
  const auto add = [&](const std::vector<std::string>& more) {
    words.insert(words.end(), more.begin(), more.end());
  };
  const auto passes = [&](std::initializer_list<std::string_view> options) {
    return passes_to_perf(request, options);
  };
  // What is converted at once needs no copies of the binaries in perf's cache.
  if (request.keep.empty()) add({"--no-buildid-cache"});
  // BPF programs are not watched, because perf takes up to a second to stop that.
  if (writes_pipe) add({"--buildid-mmap", "--no-bpf-event"});
  if (writes_pipe && !passes({"--control"})) add({fmt::format("--control=fd:{}", kControl)});
  // jitdump files use the monotonic clock too, and their times are compared with the samples'.
  if (is_monotonic()) add({"--clockid", "monotonic"});

  const uint64_t buffer = has_large_buffers ? largest_buffer() : kUsualBuffer;
  if (buffer > kUsualBuffer && !passes({"-m", "--mmap-pages", "--overwrite"}))
    add({fmt::format("--mmap-pages={}K", buffer >> 10)});
  // The unused part of each copy is dropped only on its way through the pipe.
  const bool sets_rate = passes({"-F", "--freq", "-c", "--count"});
  const bool affords_large_copy = writes_pipe && !sets_rate && !request.wall &&
                                  request.frequency <= RecordRequest::kUsualFrequency;
  const uint64_t copy = affords_large_copy ? kLargestCopy : kSmallCopy;
  const bool sets_stacks = passes({"-g", "--call-graph"});
  if (!sets_stacks) add({"--call-graph", fmt::format("dwarf,{}", copy)});
  if (!sets_rate) {
    add({"--freq",
         std::to_string(sets_stacks ? request.frequency
                                    : affordable_frequency(request.frequency, copy, buffer))});
  }
  if (!asks_for_kernel_chains) add({"--user-callchains"});

  for (const std::string& argument : request.perf_arguments) {
    if (argument != "-q" && argument != "--quiet") add({argument});  // We show only its errors.
  }
  if (request.wall) {
    // Naming any event takes away perf's default one.
    if (!passes({"-e", "--event"})) add({"--event", "cpu-clock"});
    add({"--switch-events", "--event", "context-switches/period=1/"});
  }
  add({"--output", writes_pipe ? "-" : path});
  if (!chooses_own_targets(request)) add({"--pid", fmt::format("{}", fmt::join(pids, ","))});
  // Any perf starts its workload once it records, and ends with it.
  add({"--", "/bin/sh", "-c", fmt::format("echo {} >&2; read line; exit 0", kReady),
       std::string(kLauncherName)});
  // Without notes, the reader takes the title from perf's command line, where a word may be long.
  if (!writes_pipe || !is_monotonic()) add({request.command_line().substr(0, 32 << 10)});
  return words;
}

}  // namespace inlinegrind
