#include "model/module.h"

#include "base/text/text.h"

namespace inlinegrind {
namespace {

/// True for "vmlinux-6.1.0" and "/boot/vmlinux-linux", but not for "vmlinux-extract".
bool is_kernel_image(std::string_view path) {
  std::string_view name = base_name(path);
  if (name == "vmlinux" || path.starts_with("[kernel.")) return true;
  return consume_prefix(name, "vmlinux-") &&
         ((!name.empty() && is_digit(name.front())) || contains(path, "/boot/"));
}

bool is_kernel_object(std::string_view name) {
  for (const std::string_view ending : {".debug", ".gz", ".xz", ".zst"})
    consume_suffix(name, ending);
  return name.ends_with(".ko");
}

}  // namespace

bool is_shared_library(std::string_view path) {
  return path.ends_with(".so") || contains(base_name(path), ".so.");
}

bool may_be_program(std::string_view path) {
  return module_kind(path) == ModuleKind::kUser && !is_shared_library(path) &&
         !path.starts_with('[') && !path.starts_with("//");
}

ModuleKind module_kind(std::string_view path) {
  const std::string_view name = base_name(path);
  if (path.empty()) return ModuleKind::kUnknown;
  if (path.starts_with("[vdso")) return ModuleKind::kVdso;
  if (is_kernel_image(path)) return ModuleKind::kKernel;
  if (is_kernel_object(name) || path.starts_with("bpf_")) return ModuleKind::kKernelModule;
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
