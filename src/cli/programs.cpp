#include "cli/programs.h"

#include <linux/perf_event.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <filesystem>

#include "base/error.h"
#include "base/input.h"
#include "base/text.h"

namespace inlinegrind {
namespace {

std::atomic<pid_t> running_child = 0;

void pass_signal_on(int signal) {
  if (const pid_t child = running_child.load(); child > 0) ::kill(child, signal);
}

bool is_executable(const std::string& path) {
  std::error_code ignored;
  return ::access(path.c_str(), X_OK) == 0 && !std::filesystem::is_directory(path, ignored);
}

bool can_run(const std::string& program) {
  if (contains(program, "/")) return is_executable(program);
  const char* search = std::getenv("PATH");
  for (std::string_view rest = search != nullptr ? search : "/usr/bin:/bin"; !rest.empty();) {
    const std::string_view directory = take_until(rest, ':');
    if (is_executable(fmt::format("{}/{}", directory.empty() ? "." : directory, program)))
      return true;
  }
  return false;
}

/// Returns the wait status. Meanwhile SIGINT and SIGTERM go to the child.
int run_program(std::vector<std::string> words, bool stdout_to_stderr) {
  std::vector<char*> argv(words.size() + 1);
  std::transform(words.begin(), words.end(), argv.begin(),
                 [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (stdout_to_stderr) posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  // The signals that this program ignores are the child's own business.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t restored;
  sigemptyset(&restored);
  sigaddset(&restored, SIGPIPE);
  sigaddset(&restored, SIGXFSZ);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

  const auto on_interrupt = std::signal(SIGINT, pass_signal_on);
  const auto on_terminate = std::signal(SIGTERM, pass_signal_on);
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv[0], &actions, &attributes, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  running_child = child;
  int status = 0;
  if (error == 0) TEMP_FAILURE_RETRY(::waitpid(child, &status, 0));
  running_child = 0;
  std::signal(SIGINT, on_interrupt);
  std::signal(SIGTERM, on_terminate);
  if (error != 0)
    throw Error("cannot run {}: {}", words[0], std::generic_category().message(error));
  return status;
}

bool may_profile_kernel() {
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = PERF_TYPE_SOFTWARE;
  event.config = PERF_COUNT_SW_CPU_CLOCK;
  event.disabled = 1;
  return static_cast<bool>(FileDescriptor(
      static_cast<int>(::syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC))));
}

bool passes_option(const std::vector<std::string>& arguments,
                   std::initializer_list<std::string_view> options) {
  return std::any_of(arguments.begin(), arguments.end(), [&](const std::string& argument) {
    return std::any_of(options.begin(), options.end(),
                       [&](std::string_view option) { return argument.starts_with(option); });
  });
}

}  // namespace

int record_command(const std::vector<std::string>& command,
                   const std::vector<std::string>& perf_arguments, const std::string& path,
                   bool keep_stdout_clean) {
  if (!can_run("perf"))
    throw Error(
        "perf is not installed; install linux-perf (Debian), linux-tools-generic (Ubuntu) or perf "
        "(Fedora)");
  if (!can_run(command.front()))
    throw Error("{}: no such program, or it is not executable", command.front());

  // The monotonic clock is that of jitdump files. The recording is converted at once, and so needs
  // no copies of the binaries in perf's cache.
  std::vector<std::string> words = {"perf", "record", "--no-buildid-cache"};
  if (!passes_option(perf_arguments, {"-k", "--clockid"}))
    words.insert(words.end(), {"--clockid", "monotonic"});
  if (!passes_option(perf_arguments, {"-g", "--call-graph"}))
    words.insert(words.end(), {"--call-graph", "dwarf,16384"});
  if (!passes_option(perf_arguments, {"-F", "--freq", "-c", "--count"}))
    words.insert(words.end(), {"--freq", "999"});
  // perf falls back on user-space samples by itself, but still asks for the kernel's call chains,
  // and recent kernels refuse that.
  if (!may_profile_kernel()) words.emplace_back("--user-callchains");
  words.insert(words.end(), perf_arguments.begin(), perf_arguments.end());
  words.insert(words.end(), {"--output", path, "--"});
  words.insert(words.end(), command.begin(), command.end());
  const int status = run_program(words, keep_stdout_clean);

  std::error_code error;
  if (std::filesystem::file_size(path, error) > 0 && !error) return status;
  const std::string setting = file_contents("/proc/sys/kernel/perf_event_paranoid");
  std::string_view level = setting;
  throw Error(
      "perf recorded nothing; its own message is above. If it is not permitted to, run "
      "\"sudo sysctl kernel.perf_event_paranoid=1\" (it is {}); "
      "a container also needs --cap-add PERFMON",
      setting.empty() ? "unknown" : take_line(level));
}

void open_in_viewer(const std::string& path) {
  for (const std::string viewer : {"kcachegrind", "qcachegrind"}) {
    if (!can_run(viewer)) continue;
    const int status = run_program({viewer, path.starts_with('-') ? "./" + path : path}, true);
    if (status != 0 && !(WIFSIGNALED(status) && WTERMSIG(status) == SIGINT))
      throw Error("{} is written, but {} failed; is there a display?", path, viewer);
    return;
  }
  throw Error(
      "{} is written, but there is no viewer to open it; install kcachegrind or qcachegrind", path);
}

}  // namespace inlinegrind
