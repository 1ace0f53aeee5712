#include "binary/elf/plt_stubs.h"

#include "binary/elf/aarch64_fields.h"
#include "binary/elf/slot_relocations.h"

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

}  // namespace inlinegrind
