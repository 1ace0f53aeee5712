#include "binary/objdump/excerpt.h"

#include <gelf.h>
#include <sys/mman.h>

#include <map>

#include "binary/arch/arch.h"

namespace inlinegrind {
namespace {

/// The symbols that say how the code is to be read.
struct CodeMarks {
  /// Mapping symbols, such as "$t" and "$d". Each holds up to the next, or to its section's end.
  std::map<ElfAddress, std::pair<std::string_view, ElfAddress>> mappings;
  /// The value of each function's symbol, which may select an instruction set too.
  absl::flat_hash_map<ElfAddress, uint64_t> functions;
};

CodeMarks marks_in(Binary& binary) {
  CodeMarks marks;
  for (const ElfFile* file : binary.symbol_files()) {
    for (const ElfSection& table : file->sections()) {
      if (table.type != SHT_SYMTAB && table.type != SHT_DYNSYM) continue;
      const ElfSymbols entries(*file, table);
      for (size_t index = 0; index < entries.size(); ++index) {
        const ElfSymbol entry = entries[index];
        if (entry.section >= file->sections().size()) continue;
        const ElfSection& section = file->sections()[entry.section];
        if (!section.is_code() || (file->is_relocatable() && section.name != ".text")) continue;
        const unsigned type = ELF64_ST_TYPE(entry.info);
        if (type == STT_FUNC || type == STT_GNU_IFUNC) {
          marks.functions[ElfAddress(entry.value & ~file->machine().symbol_mode_bits)] =
              entry.value;
        } else if (type == STT_NOTYPE && entry.name.starts_with('$')) {
          marks.mappings[ElfAddress(entry.value)] = {entry.name, section.range.end};
        }
      }
    }
  }
  return marks;
}

class ExcerptWriter {
 public:
  ExcerptWriter(const ElfFile& source, const FileDescriptor& file)
      : source_(source), elf_(elf_begin(file.get(), ELF_C_WRITE, nullptr)) {
    gelf_newehdr(elf_.get(), gelf_getclass(source.handle()));
    // With a symbol at 0, every disassembler marks each address that it prints with a name.
    add_symbol("zero", 0, STT_NOTYPE, SHN_ABS);
  }

  void add_code(ElfRange range, const CodeMarks& marks) {
    const std::string_view code = source_.code_at(range.begin).substr(0, range.end - range.begin);
    const size_t section = add_section(".text",
                                       {.sh_type = SHT_PROGBITS,
                                        .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                                        .sh_addr = range.begin.value()},
                                       code);
    const auto function = marks.functions.find(range.begin);
    add_symbol("code", function != marks.functions.end() ? function->second : range.begin.value(),
               STT_FUNC, section);
    auto mapping = marks.mappings.upper_bound(range.begin);
    if (mapping != marks.mappings.begin() && range.begin < std::prev(mapping)->second.second)
      --mapping;
    for (; mapping != marks.mappings.end() && mapping->first < range.end; ++mapping) {
      add_symbol(mapping->second.first, std::max(mapping->first, range.begin).value(), STT_NOTYPE,
                 section);
    }
  }

  /// Returns whether the file was written.
  bool finish() {
    for (const ElfSection& section : source_.sections()) {
      if (section.type >= SHT_LOPROC && section.name.ends_with(".attributes"))
        add_section(section.name, {.sh_type = section.type}, section.bytes);
    }
    const size_t symbol_size = gelf_fsize(elf_.get(), ELF_T_SYM, 1, EV_CURRENT);
    std::string symbol_bytes((symbols_.size() + 1) * symbol_size, '\0');
    const auto strings = static_cast<uint32_t>(sections_ + 2);
    const size_t table = add_section(".symtab",
                                     {.sh_type = SHT_SYMTAB,
                                      .sh_link = strings,
                                      .sh_info = static_cast<uint32_t>(symbols_.size() + 1),
                                      .sh_entsize = symbol_size},
                                     symbol_bytes);
    Elf_Data* entries = elf_getdata(elf_getscn(elf_.get(), table), nullptr);
    int index = 0;
    for (GElf_Sym& symbol : symbols_) gelf_update_sym(entries, ++index, &symbol);
    add_string(".strtab");
    add_section(".strtab", {.sh_type = SHT_STRTAB}, strings_);

    GElf_Ehdr header;
    gelf_getehdr(source_.handle(), &header);
    header.e_type = ET_EXEC;
    header.e_phoff = header.e_phnum = 0;
    header.e_shstrndx = static_cast<uint16_t>(strings);
    return gelf_update_ehdr(elf_.get(), &header) != 0 && elf_update(elf_.get(), ELF_C_WRITE) > 0;
  }

 private:
  uint32_t add_string(std::string_view text) {
    const auto [known, is_new] = offsets_.try_emplace(text, strings_.size());
    if (is_new) strings_.append(text).push_back('\0');
    return static_cast<uint32_t>(known->second);
  }

  void add_symbol(std::string_view name, uint64_t value, uint8_t type, size_t section) {
    symbols_.push_back({.st_name = add_string(name),
                        .st_info = type,
                        .st_shndx = static_cast<uint16_t>(section),
                        .st_value = value});
  }

  /// `bytes` must last until the file is written. Returns the section's index.
  size_t add_section(std::string_view name, GElf_Shdr header, std::string_view bytes) {
    Elf_Scn* section = elf_newscn(elf_.get());
    Elf_Data* data = elf_newdata(section);
    if (data == nullptr) throw std::bad_alloc();
    data->d_buf = const_cast<char*>(bytes.data());
    data->d_size = bytes.size();
    data->d_type = header.sh_type == SHT_SYMTAB ? ELF_T_SYM : ELF_T_BYTE;
    data->d_align = header.sh_type == SHT_SYMTAB ? source_.word_size() : 1;
    header.sh_name = add_string(name);
    gelf_update_shdr(section, &header);
    return ++sections_;
  }

  const ElfFile& source_;
  CHandle<Elf, elf_end> elf_;
  size_t sections_ = 0;
  std::vector<GElf_Sym> symbols_;
  std::string strings_ = std::string(1, '\0');
  absl::flat_hash_map<std::string_view, size_t> offsets_;
};

}  // namespace

FileDescriptor write_excerpt(Binary& binary, std::span<const ElfRange> ranges) {
  FileDescriptor file(::memfd_create("excerpt", MFD_CLOEXEC));
  if (!file) return {};
  const CodeMarks marks = marks_in(binary);
  ExcerptWriter writer(binary.file(), file);
  for (const ElfRange range : ranges) writer.add_code(range, marks);
  return writer.finish() ? std::move(file) : FileDescriptor();
}

}  // namespace inlinegrind
