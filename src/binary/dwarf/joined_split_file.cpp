// With -fdebug-types-section, GCC gives each type unit of a .dwo file a section of its own. Units
// refer to each other only by signature, so the sections of one name can simply be joined, in an
// ELF image made in memory. libdw cannot be told that this belongs to the skeleton, so the image
// must stand alone: it gets the unit's part of .debug_addr too. libdw then counts range lists from
// 0 rather than from the skeleton's base address, so that base is taken off each address in the
// table as well, and whoever reads the entries adds it to all alike.

#include "binary/dwarf/joined_split_file.h"
#include "binary/elf/bytes_of.h"

#include <elf.h>

#include <cstring>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace inlinegrind {
namespace {

using SectionContents = std::map<std::string_view, std::string>;

/// Empty unless there is something to join.
SectionContents joined_sections(const ElfFile& file) {
  SectionContents contents;
  size_t info_sections = 0;
  for (const ElfSection& section : file.sections()) {
    if (!section.name.ends_with(".dwo")) continue;
    Elf_Scn* scn = elf_getscn(file.handle(), section.index);
    if ((section.flags & SHF_COMPRESSED) != 0 && elf_compress(scn, 0, 0) < 0) return {};
    const Elf_Data* data = elf_getdata(scn, nullptr);
    if (data == nullptr || data->d_buf == nullptr) continue;
    contents[section.name].append(static_cast<const char*>(data->d_buf), data->d_size);
    if (section.name == ".debug_info.dwo") ++info_sections;
  }
  if (info_sections < 2) contents.clear();
  return contents;
}

/// The one table of .debug_addr that starts at `start`, with `base` taken off each address.
std::string rebased_addresses(std::string_view section, uint64_t start, uint64_t base) {
  constexpr uint64_t kHeaderAfterLength = 4;  // version, and sizes of addresses and selectors
  ByteCursor cursor(section);
  cursor.skip(start - kHeaderAfterLength - sizeof(uint32_t));
  ByteCursor table = cursor.take(cursor.u32());
  table.skip(kHeaderAfterLength);
  std::string rebased;
  while (!table.empty()) rebased += bytes_of(table.u64() - base);
  return rebased;
}

/// An ELF file that has `contents` and nothing else. `model` is a 64-bit file in this machine's
/// byte order.
std::string image_of(const ElfFile& model, SectionContents contents) {
  constexpr std::string_view kNames = ".shstrtab";
  std::string& names = contents[kNames] = std::string(1, '\0');
  for (const auto& section : contents) names.append(section.first).push_back('\0');

  Elf64_Ehdr header;
  std::memcpy(&header, model.image().data(), sizeof(header));
  std::string image(sizeof(header), '\0');
  std::vector<Elf64_Shdr> sections(1);
  size_t name_offset = 1;
  for (const auto& [name, bytes] : contents) {
    if (name == kNames) header.e_shstrndx = static_cast<Elf64_Half>(sections.size());
    sections.push_back(
        {.sh_name = static_cast<Elf64_Word>(name_offset),
         .sh_type = name == kNames ? Elf64_Word{SHT_STRTAB} : Elf64_Word{SHT_PROGBITS},
         .sh_offset = image.size(),
         .sh_size = bytes.size(),
         .sh_addralign = 1});
    name_offset += name.size() + 1;
    image += bytes;
  }
  image.append(-image.size() % alignof(Elf64_Shdr), '\0');
  header.e_phoff = header.e_phnum = 0;
  header.e_shoff = image.size();
  header.e_shnum = static_cast<Elf64_Half>(sections.size());
  for (const Elf64_Shdr& section : sections) image += bytes_of(section);
  return image.replace(0, sizeof(header), bytes_of(header));
}

}  // namespace

std::string_view split_file_name(Dwarf_Die& skeleton) {
  const std::string_view name = string_attribute(skeleton, DW_AT_dwo_name);
  return name.empty() ? string_attribute(skeleton, DW_AT_GNU_dwo_name) : name;
}

std::unique_ptr<JoinedSplitFile> JoinedSplitFile::open(Dwarf_Die& skeleton, const ElfFile& holder,
                                                       std::string_view addresses) {
  uint64_t id = 0;
  uint8_t offset_size = 0;
  const auto table_start = number_attribute(skeleton, DW_AT_addr_base);
  if (!table_start ||
      dwarf_cu_info(skeleton.cu, nullptr, nullptr, nullptr, nullptr, &id, nullptr, &offset_size) !=
          0 ||
      offset_size != sizeof(uint32_t)) {
    return nullptr;
  }
  const std::filesystem::path beside = std::filesystem::path(holder.path()).parent_path();
  for (const auto& directory : {beside, beside / string_attribute(skeleton, DW_AT_comp_dir)}) {
    const auto file = ElfFile::open(directory / split_file_name(skeleton));
    if (!file || !file->is_64_bit() || file->cursor({}).swapped()) continue;
    SectionContents contents = joined_sections(*file);
    if (contents.empty()) continue;
    auto joined = std::make_unique<JoinedSplitFile>();
    dwarf_lowpc(&skeleton, &joined->base_);
    contents[".debug_addr.dwo"] = rebased_addresses(addresses, *table_start, joined->base_);
    joined->image_ = ElfFile::from_bytes(file->path(), image_of(*file, std::move(contents)));
    if (joined->image_ && joined->find_unit(id)) return joined;
  }
  return nullptr;
}

bool JoinedSplitFile::find_unit(uint64_t id) {
  dwarf_.reset(dwarf_begin_elf(image_->handle(), DWARF_C_READ, nullptr));
  uint8_t type = 0;
  for (Dwarf_CU* unit = nullptr; dwarf_ && dwarf_get_units(dwarf_.get(), unit, &unit, nullptr,
                                                           &type, &root_, nullptr) == 0;) {
    uint64_t own_id = 0;
    dwarf_cu_info(unit, nullptr, nullptr, nullptr, nullptr, &own_id, nullptr, nullptr);
    if (type == DW_UT_split_compile && own_id == id) return true;
  }
  return false;
}

}  // namespace inlinegrind
