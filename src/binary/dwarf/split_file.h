// Finds and opens the .dwo files of split DWARF, where libdw cannot.
#pragma once

#include "binary/dwarf/die.h"
#include "binary/elf/elf_file.h"

namespace inlinegrind {

/// The name of the .dwo file that a skeleton unit refers to.
std::string_view split_file_name(Dwarf_Die& skeleton);

/// Whether libdw may be asked for the skeleton's split unit. It opens whatever lies at the paths
/// that it tries, and would wait for ever on a FIFO.
bool libdw_can_seek_split_file(Dwarf_Die& skeleton, const ElfFile& holder);

/// Whether the unit's file has several .debug_types.dwo sections, of which libdw reads only one.
bool libdw_misses_types(Dwarf_Die& split_unit);

/// A .dwo file that libdw does not find, or that has several sections of one name.
class JoinedSplitFile {
 public:
  /// `holder` is the skeleton's file and `addresses` its .debug_addr. Null if there is no such file
  /// for this very unit.
  static std::unique_ptr<JoinedSplitFile> open(Dwarf_Die& skeleton, const ElfFile& holder,
                                               std::string_view addresses);

  Dwarf_Die root() const { return root_; }
  /// To be added to every address that the entries give.
  uint64_t base() const { return base_; }

 private:
  bool find_unit(uint64_t id);

  std::unique_ptr<ElfFile> image_;
  DwarfHandle dwarf_;
  Dwarf_Die root_{};
  uint64_t base_ = 0;
};

}  // namespace inlinegrind
