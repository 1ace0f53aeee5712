// Names, lines and inlined calls for Go programs that have no DWARF.
#pragma once

#include <absl/container/node_hash_map.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "binary/source_frames.h"
#include "binary/symbols/symbol_table.h"

namespace inlinegrind {

/// The table by which Go's runtime prints its own stacks, .gopclntab, in the format of Go 1.18 and
/// later. Stripping leaves it in place.
class GoTable {
 public:
  GoTable() = default;
  /// Empty if `file`, which must outlive this, has no such table. Throws Error if it is damaged.
  explicit GoTable(const ElfFile& file);

  void add_symbols(SymbolTable& symbols) const;

  /// Fills in the frames, which point into this table, if the address is in Go's code. Throws Error
  /// if the table is damaged. For one thread at a time.
  void resolve(Resolution& one);

 private:
  struct Function {
    ElfRange range;
    uint32_t record = 0;
  };
  /// The parts of a function's record. Tables are given by their offsets, and 0 is none.
  struct Record {
    uint32_t name = 0;
    uint32_t file_table = 0;
    uint32_t line_table = 0;
    uint32_t first_file = 0;
    uint32_t start_line = 0;
    uint32_t inline_index_table = 0;
    std::optional<uint32_t> inline_tree;
  };

  Record record_of(const Function& function) const;
  std::optional<uint32_t> value_at(uint32_t table, uint64_t distance) const;
  SourceFrame place_of(const Record& record, uint64_t distance);
  const SourceFunction* function_named(uint32_t name, uint32_t start_line);

  bool has_start_lines_ = false;
  uint8_t instruction_size_ = 1;
  ByteCursor names_;
  ByteCursor unit_files_;
  ByteCursor file_names_;
  ByteCursor value_tables_;
  ByteCursor records_;
  /// Where the trees of inlined calls count from; empty if that is not known.
  ByteCursor function_data_;
  std::vector<Function> functions_;
  absl::node_hash_map<uint32_t, SourceFunction> named_;
  absl::node_hash_map<uint32_t, std::string> paths_;
};

}  // namespace inlinegrind
