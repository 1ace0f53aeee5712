#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/text/text.h"
#include "formats/callgrind/numbers.h"
#include "formats/callgrind/part_header.h"
#include "formats/format.h"

namespace inlinegrind {

/// Turns the names and positions of a callgrind file into modules, functions and locations.
class CodeLocations {
 public:
  using Position = PositionReader::Position;

  CodeLocations(const ReadContext& context, const PartHeader& header)
      : context_(context), profile_(context.profile), header_(header) {}

  /// Takes a "#" line, which in a file of ours may give an object's build id.
  void read_comment(std::string_view line);
  /// The first part of the first input has nothing to be merged with, so its locations are added
  /// without a search for equal ones.
  void begin_part() { merges_ = !profile_.locations.empty(); }
  /// Ends that, for a file that repeats itself.
  void begin_merging() { merges_ = true; }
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
  /// What a function's name last stood for. Most names stand for only one function.
  struct Named {
    StringId object;
    StringId file;
    FunctionId function;
    Producer producer = Producer::kOther;
    bool is_defined = false;
  };

  bool is_named(StringId object, StringId file, StringId name) const;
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
  IdVector<StringId, Named> named_;
  bool merges_ = true;

  FunctionId current_;
  /// The current function's locations by address, line and file. Being small, it stays in cache.
  absl::flat_hash_map<std::pair<uint64_t, uint64_t>, LocationId> local_locations_;
};

}  // namespace inlinegrind
