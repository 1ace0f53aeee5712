// The vdso of i386 processes, through which they make every system call. It is in no file, and a
// 64-bit process is given another.
#pragma once

#include <memory>

#include "binary/elf/elf_file.h"

namespace inlinegrind {

/// A copy of the running kernel's. Null if it runs no i386 processes.
std::unique_ptr<ElfFile> running_vdso32();

}  // namespace inlinegrind
