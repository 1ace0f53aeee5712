#pragma once

#include <absl/container/flat_hash_map.h>
#include <elf.h>
#include <string>
#include <string_view>
#include <vector>
#include "binary/elf/elf_file.h"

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

struct PltStub {
  ElfRange range;
  /// The function that the stub jumps to, or empty for an indirect function.
  std::string_view name;
  ElfAddress resolver;
};

inline bool is_plt_section(const ElfSection& section) {
  return section.name.starts_with(".plt") || section.name == ".iplt";
}

using StubsBySlot = absl::flat_hash_map<ElfAddress, ElfRange>;
/// The x86-64 or aarch64 stubs, by the slot of the GOT that each jumps through.
StubsBySlot find_plt_slots(const ElfFile& file);

/// Names x86-64 and aarch64 stubs by the slot that each jumps through, since linkers disagree on
/// their order.
std::vector<PltStub> find_plt_stubs(const ElfFile& file);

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
