#pragma once

#include <elf.h>

#include <cstdint>
#include <string_view>

#include "binary/elf/elf_file.h"

namespace inlinegrind {

struct ElfSymbol {
  std::string_view name;
  uint64_t value = 0;
  uint64_t size = 0;
  uint8_t info = 0;
  uint8_t other = 0;
  uint16_t section = 0;
};

/// The entries of a .symtab or .dynsym.
class ElfSymbols {
 public:
  ElfSymbols(const ElfFile& file, const ElfSection& table)
      : file_(file),
        entries_(table.bytes),
        names_(table.link < file.sections().size() ? file.sections()[table.link].bytes : ""),
        entry_size_(file.is_64_bit() ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym)) {}

  size_t size() const { return entries_.size() / entry_size_; }

  ElfSymbol operator[](size_t index) const {
    ByteCursor entry = file_.cursor(entries_.substr(index * entry_size_));
    ElfSymbol symbol;
    const uint32_t name = entry.u32();
    if (name < names_.size()) symbol.name = ByteCursor(names_.substr(name)).c_string();
    const auto read_extent = [&] {
      symbol.value = entry.word(file_.is_64_bit());
      symbol.size = entry.word(file_.is_64_bit());
    };
    if (!file_.is_64_bit()) read_extent();
    symbol.info = entry.u8();
    symbol.other = entry.u8();
    symbol.section = entry.u16();
    if (file_.is_64_bit()) read_extent();
    return symbol;
  }

 private:
  const ElfFile& file_;
  std::string_view entries_;
  std::string_view names_;
  size_t entry_size_;
};

}  // namespace inlinegrind
