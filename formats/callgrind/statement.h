#pragma once

#include <absl/strings/string_view.h>

#include <type_traits>

#include "formats/callgrind/code_locations.h"

namespace inlinegrind {

/// What a line of a callgrind file says, with all that it inherits from the lines before it, but
/// without its counts and costs. So equal statements can be added up, wherever they stand.
struct Statement {
  enum class Kind : uint32_t { kObject, kFunction, kSelf, kCall, kJump, kConditionalJump };
  struct Names {
    StringId object;
    StringId file;
    StringId function;

    bool operator==(const Names&) const = default;
  };

  Kind kind = Kind::kSelf;
  /// As they were at the function's "fn=" line.
  Names owner;
  /// The file of `position`.
  StringId file;
  /// Of a call or a jump. Its function is null for a jump within the owner.
  Names target;
  PositionReader::Position position;
  PositionReader::Position target_position;

  absl::string_view key() const {
    // NOLINTNEXTLINE(*-reinterpret-cast): hashing the bytes at once is several times as quick
    return {reinterpret_cast<const char*>(this), sizeof(*this)};
  }
  bool operator==(const Statement& other) const { return key() == other.key(); }
};
static_assert(std::has_unique_object_representations_v<Statement>);

}  // namespace inlinegrind
