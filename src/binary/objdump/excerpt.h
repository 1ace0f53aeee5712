// Some of a binary's code as an ELF file of its own. objdump lists one range or a whole file, so
// this lets one run of it list many functions of a large binary, which need not be on disk.
#pragma once

#include <span>

#include "base/io/handles.h"
#include "binary/binary.h"

namespace inlinegrind {

/// A file in memory with a section for each range, at its address. It has what tells a disassembler
/// how to read them: the processor's attributes, and the symbols that mark Thumb code and data.
/// None of the binary's names are in it. Empty if the system grants no such file.
FileDescriptor write_excerpt(Binary& binary, std::span<const ElfRange> ranges);

}  // namespace inlinegrind
