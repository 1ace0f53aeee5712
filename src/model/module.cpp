#include "model/module.h"

#include "base/text.h"

namespace inlinegrind {

ModuleKind module_kind(std::string_view path) {
  const std::string_view name = base_name(path);
  if (path.empty()) return ModuleKind::kUnknown;
  if (path.starts_with("[vdso")) return ModuleKind::kVdso;
  if (path.starts_with("[kernel.") || name == "vmlinux" || name.starts_with("vmlinux-")) {
    return ModuleKind::kKernel;
  }
  if (name.ends_with(".ko") || contains(name, ".ko.") || path.starts_with("bpf_")) {
    return ModuleKind::kKernelModule;
  }
  if ((name.starts_with("perf-") && name.ends_with(".map")) ||
      (name.starts_with("jit-") && name.ends_with(".dump")) || path.starts_with("[JIT]")) {
    return ModuleKind::kJit;
  }
  if (name.starts_with("jitted-") && name.ends_with(".so")) return ModuleKind::kInjectedJit;
  // perf brackets the names of kernel modules, and the kernel those of special user mappings.
  if (path.starts_with('[') && path.ends_with(']') && !contains(path, " ")) {
    for (const char* special :
         {"[heap", "[stack", "[anon", "[vsyscall", "[vvar", "[vectors", "[sigpage", "[uprobes"}) {
      if (path.starts_with(special)) return ModuleKind::kUser;
    }
    return ModuleKind::kKernelModule;
  }
  return ModuleKind::kUser;
}

}  // namespace inlinegrind
