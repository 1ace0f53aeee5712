// Reads relocations for two purposes: to tell which function each PLT stub leads to, and to
// relocate the debug sections of kernel modules.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <elf.h>

#include <string>
#include <string_view>
#include <vector>

#include "binary/elf/elf_file.h"

namespace inlinegrind {

struct Rela {
  uint64_t offset;
  uint32_t type;
  uint64_t symbol;
  uint64_t addend;
};

/// An entry of a REL section has no addend, which is left 0.
inline Rela take_rela(const ElfFile& file, ByteCursor& entries, bool has_addend = true) {
  const bool wide = file.is_64_bit();
  const uint64_t offset = entries.word(wide);
  const uint64_t info = entries.word(wide);
  return {offset, static_cast<uint32_t>(wide ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info)),
          wide ? ELF64_R_SYM(info) : ELF32_R_SYM(info), has_addend ? entries.word(wide) : 0};
}

/// What the loader puts into one word of a file.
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
    const bool has_addend = section.type == SHT_RELA;
    if ((!has_addend && section.type != SHT_REL) || section.link >= file.sections().size())
      continue;
    const size_t entry_size = (has_addend ? 3 : 2) * file.word_size();
    const ElfSymbols symbols(file, file.sections()[section.link]);
    for (ByteCursor entries = file.cursor(section.bytes); entries.size() >= entry_size;) {
      const auto [slot, type, symbol, addend] = take_rela(file, entries, has_addend);
      if (!wanted(ElfAddress(slot))) continue;
      const bool named = symbol != 0 && symbol < symbols.size();
      visit(
          SlotRelocation{ElfAddress(slot), type, named ? symbols[symbol].name : "",
                         has_addend ? ElfAddress(addend) : file.stored_address(ElfAddress(slot))});
    }
  }
}

struct PltStub {
  ElfRange range;
  /// The function that the stub jumps to, or empty for an indirect function.
  std::string_view name;
  ElfAddress resolver;
};

bool is_in_plt(const ElfFile& file, ElfAddress address);

using StubsBySlot = absl::flat_hash_map<ElfAddress, ElfRange>;
/// The stubs, by the slot of the GOT that each jumps through.
StubsBySlot find_plt_slots(const ElfFile& file);

/// Names the stubs by the slot that each jumps through, since linkers disagree on
/// their order.
std::vector<PltStub> find_plt_stubs(const ElfFile& file);

/// Whether relocated() knows the file's machine and byte order.
bool can_relocate(const ElfFile& file);

/// Whether relocated() would change the section. dwz's shared file is of the same type as a kernel
/// module, but has nothing to relocate.
bool has_relocations(const ElfFile& file, const ElfSection& section);

/// `bytes`, the content of a debug section of a kernel module, as a linker would leave them with
/// .text at 0. Other code goes far away, since no recording says where it was loaded.
/// Throws Error if a relocation is damaged.
std::string relocated(const ElfFile& file, const ElfSection& section, std::string_view bytes);

}  // namespace inlinegrind
