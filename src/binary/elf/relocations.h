#pragma once

#include <string>
#include <string_view>

#include "binary/elf/elf_file.h"

namespace inlinegrind {

/// Whether relocated() knows the file's machine: little-endian x86-64 or aarch64.
bool can_relocate(const ElfFile& file);

/// Whether relocated() would change the section. dwz's shared file is of the same type as a kernel
/// module, but has nothing to relocate.
bool has_relocations(const ElfFile& file, const ElfSection& section);

/// `bytes`, the content of a debug section of a kernel module, as a linker would leave them with
/// .text at 0. Other code goes far away, since no recording says where it was loaded.
/// Throws Error if a relocation is damaged.
std::string relocated(const ElfFile& file, const ElfSection& section, std::string_view bytes);

}  // namespace inlinegrind
