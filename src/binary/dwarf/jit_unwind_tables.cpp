// libdw reads call-frame information only from an ELF file, so code that is unwound through gets a
// small one in memory. Its .eh_frame finds the code by a relative address, which holds if the table
// follows the code at the next multiple of 8 bytes, as in the files that perf inject makes.
#include "binary/dwarf/jit_unwind_tables.h"
#include "binary/elf/bytes_of.h"

#include <elf.h>

#include <array>
#include <bit>
#include <string>

namespace inlinegrind {
namespace {

/// Offsets in the image are its addresses too.
constexpr uint64_t kCodeStart = sizeof(Elf64_Ehdr);

/// By the register that holds return addresses, since some CPythons name no machine in the header.
uint16_t machine_of(ByteCursor common_entry) {
  try {
    common_entry.skip(9);     // length, id, version
    common_entry.c_string();  // augmentation
    common_entry.uleb();      // code alignment
    common_entry.sleb();      // data alignment
    const uint8_t column = common_entry.u8();
    if (column == kX86Registers.return_address) return EM_X86_64;
    return column == kAarch64Registers.return_address ? EM_AARCH64 : EM_NONE;
  } catch (const Error&) {
    return EM_NONE;
  }
}

std::string elf_image_of(const JitCode& code) {
  using namespace std::string_view_literals;
  constexpr auto kNames = "\0.text\0.eh_frame\0.shstrtab\0"sv;
  constexpr uint64_t kAlignment = 8;
  std::string image(kCodeStart, '\0');
  const auto add_section = [&](std::string_view name, uint32_t type, uint64_t flags,
                               std::string_view bytes) {
    const Elf64_Shdr section{.sh_name = static_cast<uint32_t>(kNames.find(name)),
                             .sh_type = type,
                             .sh_flags = flags,
                             .sh_addr = image.size(),
                             .sh_offset = image.size(),
                             .sh_size = bytes.size()};
    image.append(bytes).append(-bytes.size() % kAlignment, '\0');
    return section;
  };
  const std::array sections = {
      Elf64_Shdr{}, add_section(".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, code.bytes),
      add_section(".eh_frame", SHT_PROGBITS, SHF_ALLOC, code.eh_frame),
      add_section(".shstrtab", SHT_STRTAB, 0, kNames)};
  constexpr uint8_t kOrder = std::endian::native == std::endian::little ? ELFDATA2LSB : ELFDATA2MSB;
  const Elf64_Ehdr header{
      .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, kOrder, EV_CURRENT},
      .e_type = ET_DYN,
      .e_machine = machine_of(ByteCursor(code.eh_frame)),
      .e_version = EV_CURRENT,
      .e_shoff = image.size(),
      .e_ehsize = sizeof(Elf64_Ehdr),
      .e_shentsize = sizeof(Elf64_Shdr),
      .e_shnum = static_cast<uint16_t>(sections.size()),
      .e_shstrndx = static_cast<uint16_t>(sections.size() - 1)};
  image.append(bytes_of(sections));
  bytes_of(header).copy(image.data(), kCodeStart);
  return image;
}

}  // namespace

std::optional<UnwindRule> JitUnwindTables::rule_at(const JitCode& code, uint64_t offset) {
  if (code.eh_frame.empty() || code.bytes.size() != code.size) return std::nullopt;
  const auto [entry, is_new] = tables_.try_emplace({code.size, code.eh_frame});
  Table& table = entry->second;
  if (is_new) {
    table.file = ElfFile::from_bytes(std::string(code.name), elf_image_of(code));
    if (table.file) table.rules.emplace(*table.file, nullptr);
  }
  return table.rules ? table.rules->rule_at(ElfAddress(kCodeStart + offset)) : std::nullopt;
}

}  // namespace inlinegrind
