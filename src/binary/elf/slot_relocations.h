#pragma once

#include <elf.h>

#include <string_view>

#include "binary/elf/elf_file.h"
#include "binary/elf/elf_symbols.h"

namespace inlinegrind {

/// What the loader puts into one word of a 64-bit file.
struct SlotRelocation {
  ElfAddress slot;
  uint32_t type = 0;
  /// Empty if the word depends on the addend alone.
  std::string_view symbol;
  ElfAddress addend;
};

/// Calls `visit(SlotRelocation)` for each slot that `wanted(ElfAddress)` picks.
template <class Wanted, class Visit>
void for_each_relocation(const ElfFile& file, Wanted wanted, Visit visit) {
  for (const ElfSection& section : file.sections()) {
    if (section.type != SHT_RELA || section.link >= file.sections().size()) continue;
    const ElfSymbols symbols(file, file.sections()[section.link]);
    for (ByteCursor entries = file.cursor(section.bytes); entries.size() >= sizeof(Elf64_Rela);) {
      const ElfAddress slot(entries.u64());
      const uint64_t info = entries.u64();
      const ElfAddress addend(entries.u64());
      if (!wanted(slot)) continue;
      const uint64_t symbol = ELF64_R_SYM(info);
      const bool named = symbol != 0 && symbol < symbols.size();
      visit(SlotRelocation{slot, static_cast<uint32_t>(ELF64_R_TYPE(info)),
                           named ? symbols[symbol].name : "", addend});
    }
  }
}

}  // namespace inlinegrind
