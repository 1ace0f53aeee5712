#include "binary/elf/relocations.h"

#include <algorithm>

#include "binary/arch/arch.h"

namespace inlinegrind {
namespace {

bool is_plt_section(const ElfSection& section) {
  return section.name.starts_with(".plt") || section.name == ".iplt";
}

/// The bytes that a relocation fills with an address or an offset; 0 for other kinds.
size_t absolute_width(const Linking& linking, uint32_t type) {
  if (type == linking.absolute_64) return 8;
  return type == linking.absolute_32 ? 4 : 0;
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

bool is_in_plt(const ElfFile& file, ElfAddress address) {
  return std::ranges::any_of(file.sections(), [&](const ElfSection& section) {
    return section.range.contains(address) && is_plt_section(section);
  });
}

StubsBySlot find_plt_slots(const ElfFile& file) {
  StubsBySlot by_slot;
  for (const ElfSection& section : file.sections()) {
    if (is_plt_section(section) && knows_linking(file))
      file.machine().linking->find_plt_slots(file, section, by_slot);
  }
  return by_slot;
}

std::vector<PltStub> find_plt_stubs(const ElfFile& file) {
  const StubsBySlot by_slot = find_plt_slots(file);
  std::vector<PltStub> stubs;
  if (by_slot.empty()) return stubs;
  for_each_relocation(
      file, [&](ElfAddress slot) { return by_slot.contains(slot); },
      [&](const SlotRelocation& filled) {
        stubs.push_back({by_slot.at(filled.slot), filled.symbol, filled.addend});
      });
  return stubs;
}

bool can_relocate(const ElfFile& file) {
  return knows_linking(file) && file.machine().linking->absolute_32 != 0 &&
         file.image()[EI_DATA] == ELFDATA2LSB;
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
      const auto [offset, type, symbol_index, addend] = take_rela(file, entries);
      const size_t width = absolute_width(*file.machine().linking, type);
      if (offset > result.size() || width > result.size() - offset ||
          symbol_index >= symbols.size()) {
        throw Error("{} is damaged", table.name);
      }
      const ElfSymbol symbol = symbols[symbol_index];
      const uint64_t value = start_of_section(file, symbol.section) + symbol.value + addend;
      for (size_t byte = 0; byte < width; ++byte) {
        result[offset + byte] = static_cast<char>(value >> (8 * byte));
      }
    }
  }
  return result;
}

}  // namespace inlinegrind
