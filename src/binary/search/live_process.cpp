#include "binary/search/live_process.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <ctime>
#include <filesystem>

#include "base/input.h"
#include "base/text.h"
#include "binary/search/file_identity.h"

namespace inlinegrind {
namespace {

std::string in_proc(const Module& module, std::string_view name) {
  return fmt::format("/proc/{}/{}", module.process, name);
}

int64_t now(clockid_t clock) {
  timespec time{};
  ::clock_gettime(clock, &time);
  return nanoseconds_of(time);
}

/// One that started after the recording only has the same id.
bool still_runs(const Module& module) {
  if (module.process <= 0 || !is_this_machine(module.host)) return false;
  const std::string status = file_contents(in_proc(module, "stat"));
  std::string_view fields = std::string_view(status).substr(status.rfind(')') + 1);
  constexpr int kFieldsBeforeStart = 19;
  for (int field = 0; field < kFieldsBeforeStart; ++field) take_word(fields);
  const std::optional<int64_t> ticks = parse_number<int64_t>(take_word(fields));
  if (!ticks) return false;
  const int64_t since_boot = nanoseconds_of({.tv_sec = *ticks / ::sysconf(_SC_CLK_TCK)});
  return module.recorded_by == 0 ||
         now(CLOCK_REALTIME) - now(CLOCK_BOOTTIME) + since_boot <= module.recorded_by;
}

/// The process's id in the innermost of its namespaces.
int32_t inner_pid(const Module& module) {
  const std::string status = file_contents(in_proc(module, "status"));
  for (std::string_view rest = status; !rest.empty();) {
    if (const std::string_view line = take_line(rest); line.starts_with("NSpid:"))
      return parse_number<int32_t>(line.substr(line.rfind('\t') + 1)).value_or(module.process);
  }
  return module.process;
}

}  // namespace

bool is_this_machine(const std::string& host) {
  utsname system{};
  return !host.empty() && ::uname(&system) == 0 && host == system.nodename;
}

std::string live_root(const Module& module) {
  return still_runs(module) ? in_proc(module, "root") : "";
}

std::vector<std::string> live_copies(const Module& module) {
  std::vector<std::string> copies;
  const std::string root = live_root(module);
  if (root.empty()) return copies;
  std::error_code ignored;
  if (!std::filesystem::equivalent(root + module.path, module.path, ignored))
    copies.push_back(root + module.path);
  // This link leads to the executable even after it was removed, and into a memfd.
  const std::string program = in_proc(module, "exe");
  if (std::filesystem::read_symlink(program, ignored) == module.path + std::string(kDeletedSuffix))
    copies.push_back(program);
  std::erase_if(copies, [&](const std::string& path) {
    struct stat status{};
    return module.build_id.empty() &&
           (::stat(path.c_str(), &status) != 0 || status.st_ino != module.identity.inode);
  });
  return copies;
}

std::string jit_path_of(const Module& module) {
  const std::string root = live_root(module);
  if (root.empty()) return module.path;
  const std::string own = module.path.ends_with(".map")
                              ? fmt::format("{}/tmp/perf-{}.map", root, inner_pid(module))
                              : root + module.path;
  std::error_code ignored;
  return std::filesystem::exists(own, ignored) ? own : module.path;
}

}  // namespace inlinegrind
