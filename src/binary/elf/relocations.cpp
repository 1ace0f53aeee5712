#include "binary/elf/relocations.h"

#include <algorithm>
#include "binary/elf/aarch64_fields.h"

namespace inlinegrind {
namespace {

void find_x86_slots(const ElfFile& file, const ElfSection& section, StubsBySlot& stubs) {
  constexpr size_t kJumpLength = 6;  // ff 25 and a displacement: jmp *slot(%rip)
  const bool short_stubs = section.entry_size == 8 || section.bytes.size() % 16 != 0 ||
                           (section.bytes.size() > 10 && section.bytes.substr(8, 2) == "\xff\x25" &&
                            section.bytes.starts_with("\xff\x25"));
  const size_t size = short_stubs ? 8 : 16;
  for (size_t at = 0; at + size <= section.bytes.size(); at += size) {
    const std::string_view code = section.bytes.substr(at, size);
    const size_t jump = code.find("\xff\x25");
    if (jump == std::string_view::npos || jump + kJumpLength > size) continue;
    const ElfAddress begin = section.range.begin + at;
    const auto displacement = static_cast<uint64_t>(file.cursor(code.substr(jump + 2)).i32());
    stubs[begin + jump + kJumpLength + displacement] = {begin, begin + size};
  }
}

/// A stub is "adrp x16, page; ldr x17, [x16, offset]; add; br".
void find_aarch64_slots(const ElfSection& section, StubsBySlot& stubs) {
  for (size_t at = 0; at + 16 <= section.bytes.size(); at += 4) {
    ByteCursor code(section.bytes.substr(at));
    const uint32_t adrp = code.u32();
    const uint32_t ldr = code.u32();
    if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211) continue;
    const ElfAddress begin = section.range.begin + at;
    stubs[adrp_page(begin, adrp) + 8 * field(ldr, 10, 12)] = {begin, begin + 16};
  }
}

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

StubsBySlot find_plt_slots(const ElfFile& file) {
  StubsBySlot by_slot;
  for (const ElfSection& section : file.sections()) {
    if (!is_plt_section(section) || !file.is_64_bit()) continue;
    if (file.machine() == Machine::kX86_64) find_x86_slots(file, section, by_slot);
    if (file.machine() == Machine::kAarch64) find_aarch64_slots(section, by_slot);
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
