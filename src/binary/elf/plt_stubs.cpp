#include "binary/elf/plt_stubs.h"

#include <absl/container/flat_hash_map.h>
#include <elf.h>

#include "binary/elf/elf_symbols.h"

namespace inlinegrind {
namespace {

using StubsBySlot = absl::flat_hash_map<ElfAddress, ElfRange>;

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
    const uint32_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3);
    const auto distance =
        static_cast<uint64_t>(static_cast<int32_t>(pages << 11) >> 11) * kPageSize;
    const ElfAddress begin = section.range.begin + at;
    const ElfAddress page(begin.value() & ~(kPageSize - 1));
    stubs[page + distance + uint64_t{ldr >> 10 & 0xfff} * 8] = {begin, begin + 16};
  }
}

}  // namespace

std::vector<PltStub> find_plt_stubs(const ElfFile& file) {
  StubsBySlot by_slot;
  for (const ElfSection& section : file.sections()) {
    if (!is_plt_section(section) || !file.is_64_bit()) continue;
    if (file.machine() == Machine::kX86_64) find_x86_slots(file, section, by_slot);
    if (file.machine() == Machine::kAarch64) find_aarch64_slots(section, by_slot);
  }
  std::vector<PltStub> stubs;
  for (const ElfSection& section : file.sections()) {
    if (by_slot.empty() || section.type != SHT_RELA || section.link >= file.sections().size())
      continue;
    const ElfSymbols symbols(file, file.sections()[section.link]);
    for (ByteCursor entries = file.cursor(section.bytes); entries.size() >= sizeof(Elf64_Rela);) {
      const auto stub = by_slot.find(ElfAddress(entries.u64()));
      const uint64_t symbol = ELF64_R_SYM(entries.u64());
      const ElfAddress addend(entries.u64());
      if (stub == by_slot.end()) continue;
      const bool named = symbol != 0 && symbol < symbols.size();
      stubs.push_back({stub->second, named ? symbols[symbol].name : "", addend});
    }
  }
  return stubs;
}

}  // namespace inlinegrind
