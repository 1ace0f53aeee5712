#pragma once

#include <string>
#include "binary/elf/elf_file.h"

namespace inlinegrind {

struct Assembly {
  /// As objdump prints it, without its remarks; empty except on x86.
  std::string text;
  /// Where a direct call or jump leads.
  ElfAddress target;
};

/// `code` starts with the instruction at `address`.
Assembly disassemble(Machine machine, std::string_view code, ElfAddress address);

}  // namespace inlinegrind
