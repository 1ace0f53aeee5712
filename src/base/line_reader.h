#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/input.h"
#include "base/text.h"

namespace inlinegrind {

/// Cuts an input into blocks of whole lines.
class LineBlocks {
 public:
  explicit LineBlocks(Input& input) : input_(input) {}

  /// The next block, held in `buffer`; empty at the end. Only the last may lack its final newline.
  /// Throws Error for a line over kMaxLineBytes, and for text whose lines end in CR alone.
  std::string_view next(std::vector<char>& buffer);

 private:
  Input& input_;
  std::string partial_line_;
  bool is_first_ = true;
};

/// Calls `visit(line, number, has_newline)` for each line, and puts the line's number in front of
/// any Error.
template <class Visit>
void for_each_line(Input& input, Visit visit) {
  LineBlocks blocks(input);
  std::vector<char> buffer;
  uint64_t number = 1;
  try {
    for (std::string_view block; !(block = blocks.next(buffer)).empty();) {
      const bool ends_in_newline = block.back() == '\n';
      for (; !block.empty(); ++number) {
        const std::string_view line = take_line(block);
        visit(line, number, ends_in_newline || !block.empty());
      }
    }
  } catch (Error& error) {
    error.add_place(fmt::format("line {}", number));
    throw;
  }
}

}  // namespace inlinegrind
