#include "replay/tasks.h"

#include <algorithm>

#include "base/text.h"
#include "base/wording.h"

namespace inlinegrind {
namespace {

bool is_anonymous_memory(std::string_view path) {
  return path.empty() || path.starts_with("//anon") || path.starts_with("/dev/zero") ||
         path.starts_with("/anon_hugepage") || path.starts_with("/memfd:") ||
         path.starts_with("/SYSV") || path.starts_with("[anon") || path.starts_with("[stack") ||
         path == "[heap]";
}

/// Code without a file keeps its run-time addresses.
Placement fileless(Placement placement) {
  placement.offset = FileOffset(placement.start.value());
  return placement;
}

}  // namespace

void Tasks::map(MapEvent event) {
  Process& process = processes_[event.pid];
  Module& module = event.module;
  if (module_kind(module.path) == ModuleKind::kJit) {
    // A compiler maps its jitdump only so that perf notes the name.
    if (module.path.ends_with(".dump") && !process.jitdump) load_jitdump(process, module.path);
    return;
  }
  if (!event.executable) {
    process.space.unmap(module.placement);
    return;
  }
  if (is_anonymous_memory(module.path)) {
    // Compilers change the protection of their code often. That must not erase its names.
    const Placement& placement = module.placement;
    bool holds_named_code = false;
    process.space.mappings().for_each(
        placement.start, placement.start + placement.size, [&](const Mapping& old) {
          holds_named_code = holds_named_code || old.named_code != nullptr;
        });
    if (holds_named_code) return;
    process.space.map({profile_.add_module({.path = fmt::format("/tmp/perf-{}.map", event.pid)}),
                       fileless(placement)});
    return;
  }
  module.deleted = module.path.ends_with(kDeletedSuffix);
  if (module.deleted) module.path.resize(module.path.size() - kDeletedSuffix.size());
  if (module_kind(module.path) == ModuleKind::kVdso) {
    module.kernel = kernel_;
    module.placement.offset = FileOffset(0);
    module.maps_segment = false;
    if (module.placement.start < RuntimeAddress(uint64_t{1} << 32)) module.path = "[vdso32]";
  }
  process.space.map({profile_.add_module(module), module.placement});
}

void Tasks::load_jitdump(Process& process, const std::string& path) {
  process.jitdump = profile_.add_module({.path = path});
  std::vector<JitCode> all = parse_jitdump(jitdump_bytes_.emplace_back(binaries_.jit_file(path)));
  RangeMap<RuntimeAddress, const JitCode*> earlier;
  size_t ambiguous = 0;
  size_t without_lines = 0;
  for (JitCode& parsed : all) {
    JitCode& code = named_code_.emplace_back(std::move(parsed));
    if (!monotonic_ || code.time == 0) {
      code.time = 0;
      ambiguous += earlier.assign(code.start, code.start + code.size, &code) ? 1 : 0;
    }
    without_lines += code.lost_lines ? 1 : 0;
    process.coming.push_back(&code);
  }
  std::reverse(process.coming.begin(), process.coming.end());
  if (without_lines > 0) {
    diagnostics_.note("{}: the source lines of {} are damaged, and left out", path,
                      count_of(without_lines, "function"));
  }
  if (ambiguous > 0) {
    diagnostics_.note(
        "{}: {} took the place of earlier code and name its samples too; perf record -k mono tells "
        "them apart",
        path, count_of(ambiguous, "function"));
  }
}

void Tasks::fork(int32_t pid, int32_t tid, int32_t parent_pid, int32_t parent_tid,
                 bool synthesized) {
  const auto parent = threads_.find(parent_tid);
  const StringId name = parent != threads_.end() ? parent->second.name : StringId();
  if (!synthesized || !threads_.contains(tid)) threads_[tid] = {name, pid};
  if (pid != parent_pid && !synthesized) processes_[pid] = {processes_[parent_pid].space};
}

void Tasks::rename(int32_t pid, int32_t tid, std::string_view name, bool by_exec) {
  threads_[tid] = {profile_.strings.intern(name), pid};
  if (by_exec) processes_[pid] = {};
}

void Tasks::map_kernel(Module module) {
  std::string_view anchor = module.path;
  if (module_kind(module.path) == ModuleKind::kKernel) {
    take_until(anchor, ']');
    kernel_.anchor_symbol = anchor.empty() ? "_text" : anchor;
    kernel_.anchor = RuntimeAddress(module.placement.offset.value());
    if (!module.build_id.empty()) kernel_.build_id = module.build_id;
    module.build_id = kernel_.build_id;
    module.path = kKernelPath;
    if (module.placement.size == 0) module.placement.size = ~uint64_t{0};  // hidden from this user
  } else if (!is_kernel(module_kind(module.path))) {
    module.path = fmt::format("[{}]", base_name(module.path));
  }
  module.kernel = kernel_;
  module.placement = fileless(module.placement);
  module.maps_segment = false;
  module.recorded_by = 0;
  kernel_space_.map({profile_.add_module(module), module.placement});
}

void Tasks::add_kernel_symbol(std::string_view name, const Placement& placement) {
  const JitCode& code =
      named_code_.emplace_back(JitCode{.name = profile_.strings[profile_.strings.intern(name)]});
  const ModuleId module =
      profile_.add_module({.path = name.starts_with("bpf_") ? "[bpf]" : "[trampolines]"});
  kernel_space_.map({module, fileless(placement), &code});
}

const AddressSpace& Tasks::space_of(int32_t pid, uint64_t time) {
  Process& process = processes_[pid];
  for (; !process.coming.empty() && process.coming.back()->time <= time;
       process.coming.pop_back()) {
    const JitCode& code = *process.coming.back();
    // `perf inject --jit` has mapped a file for this code already.
    const Mapping* old = process.space.find(code.start);
    if (old != nullptr && profile_.modules()[old->module].kind == ModuleKind::kInjectedJit)
      continue;
    process.space.map({process.jitdump, fileless({code.start, code.size}), &code});
  }
  return process.space;
}

std::optional<int32_t> Tasks::process_of(int32_t tid) const {
  if (const auto known = threads_.find(tid); known != threads_.end()) return known->second.pid;
  return processes_.contains(tid) ? std::optional(tid) : std::nullopt;
}

const Tasks::Thread& Tasks::thread(int32_t pid, int32_t tid) {
  Thread& thread = threads_[tid];
  if (!thread.labels || thread.pid != pid) {
    if (!thread.name)
      thread.name = profile_.strings.intern(tid == 0 ? "swapper" : fmt::format(":{}", tid));
    thread.pid = pid;
    thread.labels = profile_.labels.intern({thread.name, pid, tid});
  }
  return thread;
}

}  // namespace inlinegrind
