#pragma once

// Turns the numbers, positions and names on callgrind lines into the profile's locations.

#include <optional>
#include <string>
#include <vector>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "formats/callgrind/part_header.h"
#include "formats/format.h"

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

/// Turns the names and positions of a callgrind file into modules, functions and locations.
class CodeLocations {
 public:
  using Position = PositionReader::Position;

  CodeLocations(const ReadContext& context, const PartHeader& header)
      : context_(context), profile_(context.profile), header_(header) {}

  /// Takes a "#" line, which in a file of ours may give an object's build id.
  void read_comment(std::string_view line);
  void begin_part() { is_first_part_ = profile_.locations.empty(); }
  /// Lets other threads load the binary, if it will be needed.
  void expect_object(StringId object);

  FunctionId function_of(StringId object, StringId file, StringId name);
  /// Like function_of(), for a function whose own cost lines follow.
  FunctionId define(StringId object, StringId file, StringId name);
  /// Null unless define() has seen it.
  FunctionId defined(StringId object, StringId file, StringId name) const;
  /// Null unless define() has seen just one of this name.
  FunctionId only_defined(StringId object, StringId name) const;
  /// Records that a function of an xtree has a line in `file`. Call it before any function_of().
  void note_line(StringId name, StringId file);
  /// For a target that the file gives by its name and one of object and file. Null if no such
  /// function was seen.
  FunctionId in_object(StringId object, StringId name) const;
  FunctionId in_file(StringId file, StringId name) const;

  /// Begins the lines of a function.
  void enter(FunctionId function);
  /// The location of a cost, or of either end of a jump.
  LocationId location_of(FunctionId function, StringId file, Position position);
  /// The location of a call's target. It belongs to the called function, whatever is inlined there.
  LocationId entry_of(FunctionId function, StringId file, Position position);

  bool may_hide_inlines() const {
    return header_.producer() == Producer::kOther || header_.producer() == Producer::kUnresolved;
  }

 private:
  StringId known_or_empty(StringId name) const {
    const std::string_view text = profile_.strings[name];
    return text == "???" || text == "UnknownFile???" ? kEmptyString : name;
  }
  ModuleId module_of(StringId object);
  LocationId add_location(FunctionId function, StringId file, Position position,
                          bool may_gain_inlines);
  void adjust_own(FunctionId function, Location& location) const;

  const ReadContext& context_;
  Profile& profile_;
  const PartHeader& header_;
  absl::flat_hash_map<StringId, ModuleId> modules_;
  absl::flat_hash_map<StringId, Module> noted_;
  absl::flat_hash_map<std::pair<StringId, StringId>, FunctionId> by_object_;
  absl::flat_hash_map<std::pair<StringId, StringId>, FunctionId> by_file_;
  /// By object and name, with their files.
  absl::flat_hash_map<std::pair<StringId, StringId>, absl::flat_hash_map<StringId, FunctionId>>
      defined_;
  /// By the name of a function of an xtree: the file that most likely declares it.
  absl::flat_hash_map<StringId, StringId> homes_;
  bool is_first_part_ = false;

  FunctionId current_;
  /// The current function's locations by address, line and file. Being small, it stays in cache.
  absl::flat_hash_map<std::pair<uint64_t, uint64_t>, LocationId> local_locations_;
};

}  // namespace inlinegrind
