#include "binary/elf/relocations.h"

#include <elf.h>

#include <algorithm>

#include "binary/elf/elf_symbols.h"

namespace inlinegrind {
namespace {

/// The bytes that a relocation fills with an address or an offset; 0 for other kinds.
size_t absolute_width(Machine machine, uint64_t type) {
  const bool is_x86 = machine == Machine::kX86_64;
  if (type == (is_x86 ? R_X86_64_64 : R_AARCH64_ABS64)) return 8;
  return type == (is_x86 ? R_X86_64_32 : R_AARCH64_ABS32) ? 4 : 0;
}

uint64_t start_of_section(const ElfFile& file, uint16_t index) {
  if (index >= file.sections().size()) return 0;
  const ElfSection& section = file.sections()[index];
  return (section.flags & SHF_ALLOC) == 0 || section.name == ".text" ? 0 : uint64_t{index} << 40;
}

bool relocates(const ElfSection& table, const ElfSection& section) {
  return table.type == SHT_RELA && table.info == section.index;
}

}  // namespace

bool can_relocate(const ElfFile& file) {
  return (file.machine() == Machine::kX86_64 || file.machine() == Machine::kAarch64) &&
         file.is_64_bit() && file.image()[EI_DATA] == ELFDATA2LSB;
}

bool has_relocations(const ElfFile& file, const ElfSection& section) {
  return file.is_relocatable() && can_relocate(file) &&
         std::ranges::any_of(file.sections(),
                             [&](const ElfSection& table) { return relocates(table, section); });
}

std::string relocated(const ElfFile& file, const ElfSection& section, std::string_view bytes) {
  std::string result(bytes);
  for (const ElfSection& table : file.sections()) {
    if (!relocates(table, section)) continue;
    if (table.link >= file.sections().size()) throw Error("{} has no symbols", table.name);
    const ElfSymbols symbols(file, file.sections()[table.link]);
    for (ByteCursor entries = file.cursor(table.bytes); !entries.empty();) {
      const uint64_t offset = entries.u64();
      const uint64_t info = entries.u64();
      const uint64_t addend = entries.u64();
      const size_t width = absolute_width(file.machine(), ELF64_R_TYPE(info));
      if (offset > result.size() || width > result.size() - offset ||
          ELF64_R_SYM(info) >= symbols.size()) {
        throw Error("{} is damaged", table.name);
      }
      const ElfSymbol symbol = symbols[ELF64_R_SYM(info)];
      const uint64_t value = start_of_section(file, symbol.section) + symbol.value + addend;
      for (size_t byte = 0; byte < width; ++byte) {
        result[offset + byte] = static_cast<char>(value >> (8 * byte));
      }
    }
  }
  return result;
}

}  // namespace inlinegrind
