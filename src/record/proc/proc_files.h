// What /proc tells of threads and processes. Any of them may vanish at any moment, so every answer
// is optional.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <ctime>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/io/handles.h"

namespace inlinegrind {

constexpr uint64_t kMillisecond = 1'000'000;

uint64_t nanos_on(clockid_t clock = CLOCK_MONOTONIC);

/// A file under /proc that is read again and again. It stays open if descriptors are to spare.
class ProcFile {
 public:
  explicit ProcFile(std::string path) : path_(std::move(path)) {}
  /// A file of that one thread. Those under /proc/PID may add up all threads.
  ProcFile(pid_t tid, std::string_view name);

  /// Empty if it cannot be read. The text is valid until the next read of any ProcFile.
  std::string_view read();

 private:
  std::string path_;
  FileDescriptor file_;
};

/// The value of a line such as "Tgid: 12" in a thread's status or in /proc/cpuinfo.
std::string_view field_in(std::string_view text, std::string_view name);

/// Nanoseconds of processor time.
struct ProcessorTime {
  uint64_t user = 0;
  uint64_t system = 0;

  ProcessorTime& operator+=(const ProcessorTime& other) {
    user += other.user;
    system += other.system;
    return *this;
  }
};

/// A stat file. Its times count in clock ticks, which are 10 ms.
struct TaskStat {
  static std::optional<TaskStat> parse(std::string_view text);
  static std::optional<TaskStat> of_process(pid_t pid);

  bool has_ended() const { return state == 'Z' || state == 'X'; }

  std::string name;
  char state = 0;
  pid_t parent = 0;
  pid_t group = 0;
  ProcessorTime own;
  ProcessorTime of_reaped_children;
  uint64_t threads = 0;
  /// The address at which the main thread's stack began, below the arguments and the environment.
  uint64_t stack_start = 0;
};

/// A thread's schedstat. The kernel adds to `running` at each timer tick and when the thread leaves
/// the CPU, and to the other two when it gets one. So they are exact only while it is stopped or
/// blocked.
struct SchedulerTimes {
  static std::optional<SchedulerTimes> parse(std::string_view text);
  bool operator==(const SchedulerTimes&) const = default;

  /// Nanoseconds on a CPU, and waiting for one.
  uint64_t running = 0;
  uint64_t queued = 0;
  /// How often it got a CPU.
  uint64_t turns = 0;
};

/// The system call that a thread is in.
struct SystemCall {
  /// Negative if it is in none, as during a page fault.
  int64_t number = -1;
  std::array<uint64_t, 6> arguments{};
};

/// A thread's file `syscall`, which tells where it is blocked without stopping it.
struct BlockedCall {
  static std::optional<BlockedCall> parse(std::string_view text);

  SystemCall call;
  uint64_t stack_pointer = 0;
  uint64_t program_counter = 0;
};

std::vector<pid_t> threads_of(pid_t pid);
/// The process that a thread belongs to.
std::optional<pid_t> process_of_thread(pid_t tid);
/// Whether any of its threads still runs.
bool is_alive(pid_t pid);
/// Those of `roots` that exist, and all their descendants but `skipped` and those below it. Parents
/// come before their children.
std::vector<pid_t> process_tree(std::span<const pid_t> roots, pid_t skipped = 0);

/// Empty if the process is not there.
std::vector<std::string> command_of(pid_t pid);
/// The base names of the first few arguments of a process that are files, with blanks between them.
std::string file_arguments_of(pid_t pid);

}  // namespace inlinegrind
