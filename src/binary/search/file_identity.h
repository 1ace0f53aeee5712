#pragma once

#include <string>

#include "binary/elf/elf_file.h"
#include "model/module.h"

namespace inlinegrind {

/// How `file` is seen to differ from the recorded `module`; empty if it is not.
/// `in_place` says that the file is at the recorded path, and so should be the very same file.
std::string difference_from_recorded(const ElfFile& file, const Module& module, bool in_place);

/// Whether the kernel would map the segment with this many bytes.
bool has_mapped_size(const CodeSegment& segment, uint64_t size);

}  // namespace inlinegrind
