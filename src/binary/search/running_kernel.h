#pragma once

#include <memory>
#include <string>

#include "binary/elf/elf_file.h"
#include "model/module.h"

namespace inlinegrind {

/// Whether this machine runs the recorded kernel, by build id or else by release.
bool is_running(const KernelImage& kernel);

/// kernel.perf_event_max_stack, or 0.
size_t running_chain_limit();

/// A copy of this process's vdso.
std::unique_ptr<ElfFile> running_vdso();

}  // namespace inlinegrind
