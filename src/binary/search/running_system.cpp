#include "binary/search/running_system.h"

#include <fmt/format.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <ctime>
#include <filesystem>

#include "base/io/input.h"
#include "base/text/text.h"
#include "binary/search/file_identity.h"

namespace inlinegrind {
namespace {

std::string running_build_id() {
  const std::string bytes = file_contents("/sys/kernel/notes");
  try {
    for (ByteCursor notes(bytes); !notes.empty();) {
      const ElfNote note = take_note(notes);
      if (note.type == NT_GNU_BUILD_ID && note.name.starts_with("GNU"))
        return build_id_text(note.description.rest());
    }
  } catch (const Error&) {
    return {};
  }
  return {};
}

std::string in_proc(const Module& module, std::string_view name) {
  return fmt::format("/proc/{}/{}", module.process, name);
}

int64_t now(clockid_t clock) {
  timespec time{};
  ::clock_gettime(clock, &time);
  return nanoseconds_of(time);
}

/// A process that started after the recording has merely reused the id, and does not count.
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

bool is_running(const KernelImage& kernel) {
  const std::string running = running_build_id();
  if (!kernel.build_id.empty() && !running.empty()) return same_build_id(kernel.build_id, running);
  utsname system{};
  return ::uname(&system) == 0 && kernel.release == system.release;
}

size_t running_chain_limit() {
  const std::string setting = file_contents("/proc/sys/kernel/perf_event_max_stack");
  std::string_view text = setting;
  return parse_number<size_t>(take_line(text)).value_or(0);
}

std::unique_ptr<ElfFile> running_vdso() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel passes the address as a number
  const auto* header = reinterpret_cast<const ElfW(Ehdr)*>(::getauxval(AT_SYSINFO_EHDR));
  if (header == nullptr) return nullptr;
  const size_t size = header->e_shoff + size_t{header->e_shnum} * header->e_shentsize;
  return ElfFile::from_bytes("[vdso]", std::string(reinterpret_cast<const char*>(header), size));
}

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
  // Only root may follow this one, which leads to a library that was removed.
  const uint64_t start = module.placement.start.value();
  const std::string mapped =
      in_proc(module, fmt::format("map_files/{:x}-{:x}", start, start + module.placement.size));
  if (std::filesystem::read_symlink(mapped, ignored) == module.path + std::string(kDeletedSuffix))
    copies.push_back(mapped);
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
