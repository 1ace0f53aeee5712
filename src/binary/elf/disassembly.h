// The text of one instruction, for listings.
#pragma once

#include <string>

#include "binary/elf/elf_file.h"

namespace inlinegrind {

struct Assembly {
  /// As objdump prints it, without its comments. Empty if the machine has no disassembler.
  std::string text;
  /// Where a direct call or jump leads.
  ElfAddress target;
};

/// `code` starts with the instruction at `address`.
Assembly disassemble(const Arch& machine, std::string_view code, ElfAddress address);

}  // namespace inlinegrind
