#pragma once

#include <optional>

#include "binary/elf/elf_file.h"

namespace inlinegrind {

/// The function over `address` according to .eh_frame_hdr, which lists those of a stripped file
/// too.
std::optional<ElfRange> unwound_range_at(const ElfFile& file, ElfAddress address);

}  // namespace inlinegrind
