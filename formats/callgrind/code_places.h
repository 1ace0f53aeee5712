#pragma once

#include "formats/callgrind/fields.h"
#include "formats/callgrind/part_header.h"
#include "formats/format.h"

namespace inlinegrind {

/// Turns the names and positions of a callgrind file into modules, functions and locations.
class CodePlaces {
 public:
  using Position = PositionReader::Position;

  CodePlaces(const ReadContext& context, const PartHeader& header)
      : context_(context), profile_(context.profile), header_(header) {}

  /// Takes a "#" line, which in a file of ours may give an object's build id.
  void read_comment(std::string_view line);
  void begin_part() { is_first_part_ = profile_.locations.empty(); }
  /// Lets other threads load the binary, if it will be needed.
  void expect_object(StringId object);

  FunctionId function_of(StringId object, StringId file, StringId name);
  /// Like function_of(), for one whose own lines follow.
  FunctionId define(StringId object, StringId file, StringId name);
  /// Null unless define() has seen it.
  FunctionId defined(StringId object, StringId file, StringId name) const;
  /// Null unless define() has seen just one of this name.
  FunctionId only_defined(StringId object, StringId name) const;
  /// Says that a function of an xtree has a line in `file`, before any function is asked for.
  void foresee_line(StringId name, StringId file);
  /// For a target that the file gives by its name and one of object and file. Null if no such
  /// function was seen.
  FunctionId in_object(StringId object, StringId name) const;
  FunctionId in_file(StringId file, StringId name) const;

  /// Begins the lines of a function.
  void enter(FunctionId function);
  /// Of a cost, or of either end of a jump.
  LocationId location_of(FunctionId function, StringId file, Position position);
  /// Of a call's target, which is its function's whatever is inlined there.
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
  LocationId add_location(FunctionId function, StringId file, Position position, bool is_host);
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
  /// Those of the current function, by address, line and file: a table small enough for the cache.
  absl::flat_hash_map<std::pair<uint64_t, uint64_t>, LocationId> local_locations_;
};

}  // namespace inlinegrind
