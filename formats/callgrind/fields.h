#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/text.h"
#include "base/wording.h"
#include "model/cost_table.h"

// Reads the fields of callgrind lines: numbers and relative positions.
namespace inlinegrind {

inline std::optional<uint64_t> parse_callgrind_number(std::string_view word) {
  return word.starts_with("0x") ? parse_hex(word) : parse_number(word);
}

inline Cost read_count(std::string_view word) {
  const bool negative = consume_prefix(word, "-");
  const auto number = parse_callgrind_number(word == "." ? "0" : word);
  if (!number) throw Error("{} is not a number", excerpt(word));
  return negative ? -to_cost(*number) : to_cost(*number);
}

/// Reads "0x400 12", "+3 *" and the like.
class PositionReader {
 public:
  struct Position {
    uint64_t address = 0;
    uint64_t line = 0;
  };

  /// Takes the value of a "positions:" line.
  void set_columns(std::string_view value) {
    position_kinds_.clear();
    for (std::string_view kind; !(kind = take_word(value)).empty();) position_kinds_ += kind[0];
    last_positions_.assign(position_kinds_.size(), 0);
  }

  Position read(std::string_view& text, bool moves_base) {
    Position position;
    for (size_t column = 0; column < position_kinds_.size(); ++column) {
      std::string_view word = take_word(text);
      uint64_t value = last_positions_[column];
      if (word != "*" && (moves_base || !word.empty())) {
        const bool forward = consume_prefix(word, "+");
        const bool backward = !forward && consume_prefix(word, "-");
        const auto number = parse_callgrind_number(word);
        if (!number) throw Error("{} is not a position", excerpt(word));
        value = backward ? value - *number : *number + (forward ? value : 0);
      }
      if (moves_base) last_positions_[column] = value;
      if (position_kinds_[column] == 'i') position.address = value;
      if (position_kinds_[column] == 'l') position.line = value;
    }
    return position;
  }

 private:
  /// The first letters of "instr", "line" and "bb".
  std::string position_kinds_ = "l";
  std::vector<uint64_t> last_positions_{0};
};

}  // namespace inlinegrind
