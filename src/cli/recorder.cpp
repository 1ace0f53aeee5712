#include "cli/recorder.h"

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/input.h"
#include "base/text.h"
#include "cli/child_process.h"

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
  if (!can_run("perf")) {
    throw Error(
        "perf is not installed; install linux-perf (Debian), linux-tools-generic (Ubuntu) or perf "
        "(Fedora)");
  }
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

}  // namespace inlinegrind
