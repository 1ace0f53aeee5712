// The counts and positions on callgrind lines. Most of a file's bytes are these.
#pragma once

#include <algorithm>
#include <string>
#include <tuple>
#include <vector>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "model/cost_table.h"

namespace inlinegrind {

/// Removes the decimal digits that `text` begins with, but no more than cannot overflow.
inline uint64_t take_digits(std::string_view& text) {
  constexpr size_t kMostDigits = 18;
  constexpr uint64_t kBase = 10;
  uint64_t value = 0;
  size_t length = 0;
  for (const size_t most = std::min(text.size(), kMostDigits);
       length < most && is_digit(text[length]); ++length)
    value = value * kBase + static_cast<uint64_t>(text[length] - '0');
  text.remove_prefix(length);
  return value;
}

/// For a word that is more than a few decimal digits.
[[gnu::noinline]] inline uint64_t parse_unusual(std::string_view word, std::string_view what) {
  const auto number = word.starts_with("0x") ? parse_hex(word) : parse_number(word);
  if (!number) throw Error("{} is not {}", excerpt(word), what);
  return *number;
}

/// Removes the decimal or hexadecimal number that is the first word of `text`, with no blank before
/// it. The Error for any other word says that it is not `what`.
inline uint64_t take_unsigned(std::string_view& text, std::string_view what) {
  const std::string_view whole = text;
  const uint64_t value = take_digits(text);
  if (text.size() < whole.size() && (text.empty() || is_blank(text[0]))) return value;
  const auto length = static_cast<size_t>(std::ranges::find_if(whole, is_blank) - whole.begin());
  text = whole.substr(length);
  return parse_unusual(whole.substr(0, length), what);
}

/// Removes `mark` if it is the first word of `text`.
inline bool consume_word(std::string_view& text, char mark) {
  if (!text.starts_with(mark) || (text.size() > 1 && !is_blank(text[1]))) return false;
  text.remove_prefix(1);
  return true;
}

/// Removes the next word, which is a count or a cost. "." is 0.
inline Cost take_count(std::string_view& text) {
  text = trim_left(text);
  const bool negative = consume_prefix(text, "-");
  if (consume_word(text, '.')) return 0;
  const Cost count = to_cost(take_unsigned(text, "a number"));
  return negative ? -count : count;
}

/// Reads "0x400 12", "+3 *" and the like.
class PositionReader {
 public:
  struct Position {
    uint64_t address = 0;
    uint64_t line = 0;

    auto key() const { return std::tie(address, line); }
    bool operator==(const Position&) const = default;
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
      text = trim_left(text);
      uint64_t value = last_positions_[column];
      if (!consume_word(text, '*') && (moves_base || !text.empty())) {
        const bool forward = consume_prefix(text, "+");
        const bool backward = !forward && consume_prefix(text, "-");
        const uint64_t number = take_unsigned(text, "a position");
        value = backward ? value - number : number + (forward ? value : 0);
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
