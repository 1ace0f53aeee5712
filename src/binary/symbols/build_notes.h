// The compiler and the optimization level of a function, as far as its binary records them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"
#include "base/io/byte_cursor.h"

namespace inlinegrind {

/// How a function was compiled. Either part is empty where nothing says.
struct BuildFlags {
  std::string compiler;
  /// "-O2"
  std::string optimization;
  /// Where the optimization level, or else the compiler, was read.
  std::string_view source;

  bool unoptimized() const { return optimization == "-O0"; }
};

/// The sections in which a binary records how it was built.
struct BuildSections {
  /// Each .gnu.build.attributes* section
  std::vector<ByteCursor> attributes;
  bool is_64_bit = true;
  /// .annobin.notes
  std::string_view strings;
  /// .GCC.command.line
  std::string_view command_lines;
};

class BuildNotes {
 public:
  BuildNotes() = default;
  /// Throws Error if the notes are damaged. The sections' bytes must outlive this.
  explicit BuildNotes(const BuildSections& sections);

  /// Takes each fact from the most particular source that has it. `producer` is DW_AT_producer of
  /// the function's unit, and `file` its source file; both may be empty.
  BuildFlags flags_of(ElfAddress address, std::string_view symbol, std::string_view producer,
                      std::string_view file) const;

 private:
  struct RangeNote {
    ElfRange range;
    bool for_function = false;
    std::string compiler;
    std::string optimization;
  };
  struct NamedLevel {
    std::string_view file;
    std::string_view function;
    std::string optimization;
  };

  void read_attributes(ByteCursor notes, bool is_64_bit);
  void read_strings(std::string_view strings);
  void read_command_lines(std::string_view lines);
  BuildFlags narrowest(ElfAddress address, bool for_function) const;

  std::vector<RangeNote> ranges_;
  std::vector<NamedLevel> named_;
  /// These have no addresses, and so hold only what all their entries agree on.
  BuildFlags from_strings_;
  BuildFlags from_command_lines_;
};

}  // namespace inlinegrind
