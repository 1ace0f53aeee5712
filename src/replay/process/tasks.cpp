#include "replay/process/tasks.h"

#include <algorithm>

#include "base/text/text.h"

namespace inlinegrind {
namespace {

bool is_anonymous_memory(std::string_view path) {
  const bool is_huge_page_copy = path.ends_with(kDeletedSuffix) && contains(path, "/libhugetlbfs.");
  return path.empty() || path.starts_with("//anon") || path.starts_with("/dev/zero") ||
         path.starts_with("/anon_hugepage") || path.starts_with(kMemfdPrefix) ||
         path.starts_with("/SYSV") || path.starts_with("[anon") || path.starts_with("[stack") ||
         path == "[heap]" || is_huge_page_copy;
}

}  // namespace

ModuleId Tasks::map(MapEvent event) {
  Process& process = processes_[event.pid];
  Module& module = event.module;
  module.process = event.pid;
  module.is_process_new = process.is_new && module.recorded_from != 0;
  module.kind = module_kind(module.path);
  if (is_kernel(module.kind)) module.kind = ModuleKind::kUser;  // whatever it is called
  if (module.kind == ModuleKind::kJit && module.path.ends_with(".dump")) {
    // A compiler maps its jitdump only so that perf notes the name.
    if (process.jitdump) return {};
    process.jitdump = profile_.add_module({.path = module.path});
    process.coming = generated_.load_jitdump(module, monotonic_);
    return {};
  }
  if (module.kind == ModuleKind::kInjectedJit) {
    // The mappings that perf inject makes up are unreliable: the protection is the file's mode, the
    // generation is 1, and the size is not in whole pages.
    event.executable = true;
    module.identity.generation = 0;
    module.maps_segment = false;
  }
  // A memfd may hold a compiler's output, or an ELF file that was executed or loaded from there.
  const bool is_elf =
      !module.build_id.empty() || (!process.program && module.path.starts_with(kMemfdPrefix));
  if (is_anonymous_memory(module.path) && !is_elf) {
    map_anonymous(process, module, event.executable);
  } else if (event.executable) {
    return map_file(process, std::move(module));
  } else {
    process.space.unmap(module.placement);
  }
  return {};
}

ModuleId Tasks::map_file(Process& process, Module module) {
  module.deleted = module.path.ends_with(kDeletedSuffix);
  if (module.deleted) module.path.resize(module.path.size() - kDeletedSuffix.size());
  if (module.kind == ModuleKind::kJit) module.placement = fileless(module.placement);
  if (module.kind == ModuleKind::kVdso) {
    module.kernel = kernel_;
    module.placement.offset = FileOffset(0);
    module.maps_segment = false;
    if (module.placement.start < RuntimeAddress(uint64_t{1} << 32)) module.path = "[vdso32]";
  }
  const ModuleId file = profile_.add_module(module);
  process.space.map({file, module.placement});
  if (module.kind != ModuleKind::kUser) return file;
  binaries_.hold(module, file);
  if (!process.program) process.program = file;
  name_program(process, module);
  if (module.build_id.empty()) map_listed_code(process, module, file);
  return file;
}

/// An old kernel does not mark an exec. There it shows in that the process is named after the file.
void Tasks::name_program(Process& process, const Module& mapped) {
  if (!may_be_program(mapped.path)) return;
  constexpr size_t kThreadNameBytes = 15;
  const auto leader = threads_.find(mapped.process);
  const bool is_namesake =
      leader != threads_.end() && leader->second.name &&
      profile_.strings[leader->second.name] == base_name(mapped.path).substr(0, kThreadNameBytes);
  if (process.program_path && !is_namesake) return;
  process.program_path = profile_.strings.intern(mapped.path);
  ++renamings_;
}

void Tasks::map_anonymous(Process& process, const Module& module, bool executable) {
  const Placement& memory = module.placement;
  // Compilers change the protection of their code often. That must not erase its names.
  if (executable &&
      process.space.mappings().any_of(memory.start, end_of(memory),
                                      [](const Mapping& old) { return old.named_code != nullptr; }))
    return;
  const std::vector<Mapping> moved = code_moved_into(process, memory);
  if (executable) {
    process.space.map({profile_.add_module(GeneratedCode::perf_map_of(module)), fileless(memory)});
  } else {
    process.space.unmap(memory);
  }
  for (const Mapping& code : moved) process.space.map(code);
  if (moved.empty() || !executable) return;
  map_listed_code(process, module, {});
  diagnostics_.note("{}: anonymous memory took the place of its code, and is taken to be a copy",
                    profile_.modules()[moved.front().module].path);
}

/// Finds the file-backed code of which new anonymous `memory` is probably a copy: loaders make one
/// at the same address to get huge pages. But a library may also have been unloaded, which leaves
/// no record, and its addresses been given to a JIT compiler. So for a library only whole huge
/// pages inside its code count.
std::vector<Mapping> Tasks::code_moved_into(const Process& process, const Placement& memory) const {
  constexpr uint64_t kHugePage = 2 << 20;
  const bool is_huge = (memory.start.value() | memory.size) % kHugePage == 0;
  std::vector<Mapping> moved;
  process.space.mappings().for_each(memory.start, end_of(memory), [&](const Mapping& old) {
    const RuntimeAddress start = std::max(memory.start, old.placement.start);
    const uint64_t size = std::min(end_of(memory), end_of(old.placement)) - start;
    const bool is_file = profile_.modules()[old.module].kind == ModuleKind::kUser;
    if (old.module == process.program || (is_file && is_huge && size == memory.size))
      moved.push_back({old.module, {start, size, old.placement.offset_of(start)}});
  });
  return moved;
}

/// Runtimes also map code from files that are not ELF, as .NET does with precompiled assemblies.
/// The perf map names it, wherever `file` has no code of its own.
void Tasks::map_listed_code(Process& process, const Module& mapped, ModuleId file) {
  for (const Placement& code : generated_.listed_inside(mapped)) {
    Binary* binary = file ? binaries_.get(profile_, file) : nullptr;
    if (binary == nullptr || !binary->address_of(mapped.placement.offset_of(code.start)).known())
      process.space.map({profile_.add_module(GeneratedCode::perf_map_of(mapped)), code});
  }
}

void Tasks::fork(int32_t pid, int32_t tid, int32_t parent_pid, int32_t parent_tid, bool synthesized,
                 uint64_t time) {
  const auto parent = threads_.find(parent_tid);
  const StringId name = parent != threads_.end() ? parent->second.name : StringId();
  if (!synthesized || !threads_.contains(tid)) threads_[tid] = {name, pid};
  if (pid == parent_pid || synthesized) return;
  Process child{space_of(parent_pid, time), processes_[parent_pid].program, true};
  if (time != 0) {
    child.program_path = processes_[parent_pid].program_path;
    child.arguments = processes_[parent_pid].arguments;
  }
  processes_[pid] = std::move(child);
}

void Tasks::rename(int32_t pid, int32_t tid, std::string_view name, bool by_exec) {
  threads_[tid] = {profile_.strings.intern(name), pid};
  if (by_exec) processes_[pid] = {.is_new = true};
}

void Tasks::name_arguments(int32_t pid, std::string_view names) {
  processes_[pid].arguments = names.empty() ? StringId() : profile_.strings.intern(names);
  ++renamings_;
}

ModuleId Tasks::map_kernel(Module module) {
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
  const ModuleId id = profile_.add_module(module);
  kernel_space_.map({id, module.placement});
  return id;
}

void Tasks::add_kernel_symbol(std::string_view name, const Placement& placement) {
  const JitCode& code = generated_.keep({.name = profile_.strings[profile_.strings.intern(name)]});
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

AddressSpace Tasks::snapshot_of(int32_t pid) const {
  const auto process = processes_.find(pid);
  return process != processes_.end() ? process->second.space : AddressSpace();
}

std::optional<int32_t> Tasks::process_of(int32_t tid) const {
  if (const auto known = threads_.find(tid); known != threads_.end()) return known->second.pid;
  return processes_.contains(tid) ? std::optional(tid) : std::nullopt;
}

StringId Tasks::program_of(int32_t pid) const {
  const auto process = processes_.find(pid);
  return process != processes_.end() ? process->second.program_path : StringId();
}

const Tasks::Thread& Tasks::thread(int32_t pid, int32_t tid) {
  Thread& thread = threads_[tid];
  if (!thread.labels || thread.pid != pid || thread.as_of != renamings_) {
    if (!thread.name)
      thread.name = profile_.strings.intern(tid == 0 ? "swapper" : fmt::format(":{}", tid));
    thread.pid = pid;
    Labels labels{thread.name, pid, tid};
    if (const auto process = processes_.find(pid); process != processes_.end()) {
      labels.program = process->second.program_path;
      labels.arguments = process->second.arguments;
    }
    thread.labels = profile_.labels.intern(labels);
    thread.as_of = renamings_;
  }
  return thread;
}

}  // namespace inlinegrind
