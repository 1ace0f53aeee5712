#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <optional>
#include <string_view>

#include "model/entities.h"

namespace inlinegrind {

/// Each has its own numbering.
enum class NameKind : uint8_t { kObject, kFile, kFunction };

/// What the lines with this key name, if anything: "cob" an object, "fe" a file.
std::optional<NameKind> kind_named_by(std::string_view key);

/// The names behind "(7) name" and "(7)".
class NameTables {
 public:
  explicit NameTables(StringPool& strings) : strings_(strings) {}

  /// Null for a number that has no name yet.
  StringId read(NameKind kind, std::string_view text);
  /// For lines that are read ahead: takes a name only for a number that has none.
  void foresee(NameKind kind, std::string_view text);
  /// Names a number that the file never does.
  StringId make_up(NameKind kind, std::string_view text);

 private:
  auto& table(NameKind kind) { return tables_.at(static_cast<size_t>(kind)); }

  StringPool& strings_;
  std::array<absl::flat_hash_map<uint64_t, StringId>, 3> tables_;
};

}  // namespace inlinegrind
