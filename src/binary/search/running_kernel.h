#pragma once

#include <memory>
#include <string>

#include "binary/elf/elf_file.h"
#include "model/module.h"

namespace inlinegrind {

/// Whether this machine runs the recorded kernel, by build id or else by release.
bool is_running(const KernelImage& kernel);

/// A copy of this process's vdso.
std::unique_ptr<ElfFile> running_vdso();

}  // namespace inlinegrind
