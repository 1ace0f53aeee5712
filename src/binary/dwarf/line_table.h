// Finds the source file and line of addresses in .debug_line.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"
#include "base/io/byte_cursor.h"

namespace inlinegrind {

struct LineSections {
  std::string_view line;
  std::string_view line_strings;
  std::string_view strings;
  bool swapped = false;
};

struct LineRow {
  /// Unknown if no row covers the address asked for.
  ElfAddress address;
  uint64_t file = 0;
  uint32_t line = 0;
  uint32_t discriminator = 0;
};

/// One unit's line program, DWARF 2 to 5. We decode it ourselves because libdw keeps every row in
/// memory, and merges sequences, which gives live code the lines of code that the linker discarded.
class LineTable {
 public:
  struct SourceFile {
    std::string_view path;
    /// The MD5 sum of the text that was compiled, or empty.
    std::string_view checksum;
  };

  /// Reads only the header. Throws Error if that is damaged. The sections' bytes and the directory
  /// must outlive the table.
  LineTable(const LineSections& sections, uint64_t offset, std::string_view compilation_directory);

  /// The normalized path of a file number, or null. It lives as long as the table.
  const std::string* file(uint64_t number);
  /// The files that have this name in any directory. They live as long as the table.
  std::vector<SourceFile> files_named(std::string_view name);

  /// The row in force at each of the ascending `addresses`, from the sequences that start at an
  /// address that `is_live`. Throws Error if the program is damaged.
  std::vector<LineRow> rows_at(std::span<const ElfAddress> addresses,
                               const std::function<bool(ElfAddress)>& is_live) const;

 private:
  struct Entry {
    std::string_view name;
    uint64_t directory = 0;
    std::string_view checksum;
    std::string path;
  };

  void read_legacy_entries(ByteCursor& header);
  std::vector<Entry> read_entries(ByteCursor& header, const LineSections& sections) const;

  std::string_view compilation_directory_;
  bool is_64_bit_ = false;
  uint8_t instruction_length_ = 1;
  int8_t line_base_ = 0;
  uint8_t line_range_ = 1;
  uint8_t opcode_base_ = 1;
  std::string_view operand_counts_;
  std::vector<Entry> directories_;
  std::vector<Entry> files_;
  ByteCursor program_;
};

}  // namespace inlinegrind
