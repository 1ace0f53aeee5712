// libdw looks for a .dwo file in only two places, and reads one section of each name. But with
// -fdebug-types-section, GCC gives each type unit of a .dwo file a section of its own. Units
// refer to each other only by signature, so the sections of one name can simply be joined, in an
// ELF image made in memory. libdw cannot be told that this belongs to the skeleton, so the image
// must stand alone: it gets the unit's part of .debug_addr too. libdw then counts range lists from
// 0 rather than from the skeleton's base address, so that base is taken off each address in the
// table as well, and whoever reads the entries adds it to all alike.
#include "binary/dwarf/split_file.h"

#include <gelf.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <map>

namespace inlinegrind {
namespace {

using SectionContents = std::map<std::string_view, std::string>;

/// Empty if one cannot be inflated.
SectionContents joined_sections(const ElfFile& file) {
  SectionContents contents;
  for (const ElfSection& section : file.sections()) {
    if (!section.name.ends_with(".dwo")) continue;
    Elf_Scn* scn = elf_getscn(file.handle(), section.index);
    if ((section.flags & SHF_COMPRESSED) != 0 && elf_compress(scn, 0, 0) < 0) return {};
    const Elf_Data* data = elf_getdata(scn, nullptr);
    if (data == nullptr || data->d_buf == nullptr) continue;
    contents[section.name].append(static_cast<const char*>(data->d_buf), data->d_size);
  }
  return contents;
}

/// The one table of DWARF 5's .debug_addr that starts at `start`.
std::string_view address_table(std::string_view section, uint64_t start) {
  constexpr uint64_t kHeaderAfterLength = 4;  // version, and sizes of addresses and selectors
  ByteCursor cursor(section);
  cursor.skip(start - kHeaderAfterLength - sizeof(uint32_t));
  ByteCursor table = cursor.take(cursor.u32());
  table.skip(kHeaderAfterLength);
  return table.rest();
}

/// A unit's part of a section of DWARF 4, which does not say where that ends. Some bytes of the
/// .dwo file refer to each address or range in it, so that file's size gives a bound.
std::string_view unbounded_table(std::string_view section, uint64_t start, const ElfFile& split) {
  constexpr size_t kMostGrowth = 8;
  return section.substr(std::min<size_t>(start, section.size()),
                        kMostGrowth * split.image().size());
}

template <class Address>
std::string rebased_addresses(std::string_view table, uint64_t base) {
  std::string rebased;
  for (ByteCursor cursor(table); cursor.size() >= sizeof(Address);)
    rebased += bytes_of(static_cast<Address>(cursor.word(sizeof(Address) == 8) - base));
  return rebased;
}

/// The skeleton's .debug_ranges, inflated as libdw sees it.
std::string_view range_lists(Dwarf_Die& skeleton, const ElfFile& holder) {
  const ElfSection* section = holder.section(".debug_ranges");
  if (section == nullptr) return {};
  Elf* elf = dwarf_getelf(dwarf_cu_getdwarf(skeleton.cu));
  const Elf_Data* data = elf_getdata(elf_getscn(elf, section->index), nullptr);
  if (data == nullptr || data->d_buf == nullptr) return {};
  return {static_cast<const char*>(data->d_buf), data->d_size};
}

std::filesystem::path real_path_of(const ElfFile& holder) {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(holder.path(), ignored),
                                           ignored);
}

/// A reproducible build names its directory ".", and is most likely above the binary or current.
/// The unit's id tells whether a file is the right one.
std::vector<std::filesystem::path> split_file_candidates(Dwarf_Die& skeleton,
                                                         const ElfFile& holder) {
  const std::filesystem::path name = split_file_name(skeleton);
  const std::filesystem::path as_built = string_attribute(skeleton, DW_AT_comp_dir) / name;
  std::filesystem::path directory = real_path_of(holder).parent_path();
  std::vector<std::filesystem::path> candidates = {as_built, name, directory / name.filename()};
  for (; directory.has_relative_path(); directory = directory.parent_path()) {
    candidates.push_back(directory / name);
    if (as_built.is_relative()) candidates.push_back(directory / as_built);
  }
  return candidates;
}

/// An ELF file that has `contents` and nothing else. `model` is in this machine's byte order. The
/// result is always a 64-bit file, since each unit of DWARF states the size of its addresses.
std::string image_of(const ElfFile& model, SectionContents contents) {
  constexpr std::string_view kNames = ".shstrtab";
  std::string& names = contents[kNames] = std::string(1, '\0');
  for (const auto& section : contents) names.append(section.first).push_back('\0');

  Elf64_Ehdr header{.e_ehsize = sizeof(Elf64_Ehdr), .e_shentsize = sizeof(Elf64_Shdr)};
  std::memcpy(&header, model.image().data(), offsetof(Elf64_Ehdr, e_entry));
  header.e_ident[EI_CLASS] = ELFCLASS64;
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

bool libdw_can_seek_split_file(Dwarf_Die& skeleton, const ElfFile& holder) {
  const std::filesystem::path own = real_path_of(holder);
  const std::filesystem::path beside = own.parent_path();
  const std::string_view name = split_file_name(skeleton);
  const std::array<std::filesystem::path, 3> tried = {
      own.string() + ".dwp", beside / name,
      beside / string_attribute(skeleton, DW_AT_comp_dir) / name};
  return std::ranges::none_of(tried, [](const std::filesystem::path& path) {
    std::error_code ignored;
    return std::filesystem::is_other(path, ignored);
  });
}

bool libdw_misses_types(Dwarf_Die& split_unit) {
  Elf* elf = dwarf_getelf(dwarf_cu_getdwarf(split_unit.cu));
  size_t names = 0;
  if (elf_getshdrstrndx(elf, &names) != 0) return false;
  size_t count = 0;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr) continue;
    const char* name = elf_strptr(elf, names, header.sh_name);
    if (name != nullptr && std::string_view(name) == ".debug_types.dwo") ++count;
  }
  return count > 1;
}

std::unique_ptr<JoinedSplitFile> JoinedSplitFile::open(Dwarf_Die& skeleton, const ElfFile& holder,
                                                       std::string_view addresses) {
  uint64_t id = 0;
  uint8_t offset_size = 0;
  if (dwarf_cu_info(skeleton.cu, nullptr, nullptr, nullptr, nullptr, &id, nullptr, &offset_size) !=
          0 ||
      offset_size != sizeof(uint32_t)) {
    return nullptr;
  }
  for (const std::filesystem::path& candidate : split_file_candidates(skeleton, holder)) {
    const auto file = ElfFile::open(candidate);
    if (!file || file->cursor({}).swapped()) continue;
    SectionContents contents = joined_sections(*file);
    if (contents.empty()) continue;
    auto joined = std::make_unique<JoinedSplitFile>();
    dwarf_lowpc(&skeleton, &joined->base_);
    std::string_view table;
    if (const auto start = number_attribute(skeleton, DW_AT_addr_base)) {
      table = address_table(addresses, *start);
    } else {
      const auto part = [&](std::string_view section, unsigned base) {
        return unbounded_table(section, number_attribute(skeleton, base).value_or(0), *file);
      };
      table = part(addresses, DW_AT_GNU_addr_base);
      contents[".debug_ranges.dwo"] = part(range_lists(skeleton, holder), DW_AT_GNU_ranges_base);
    }
    contents[".debug_addr.dwo"] = file->is_64_bit()
                                      ? rebased_addresses<uint64_t>(table, joined->base_)
                                      : rebased_addresses<uint32_t>(table, joined->base_);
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
