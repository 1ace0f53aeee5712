#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "binary/elf/symbol_table.h"

namespace inlinegrind {

/// What is left of a name when all that tools print differently is removed: mangling, signature,
/// template arguments, version, clone suffix and Valgrind's contexts.
std::string comparable_name(std::string_view name);

/// Compares the names that another tool printed with a binary's symbols.
class SymbolMatcher {
 public:
  explicit SymbolMatcher(const SymbolTable& symbols) : symbols_(symbols) {}

  bool matches(std::span<const Symbol> aliases, const std::string& comparable);
  /// The symbols of that name. The first call demangles them all.
  std::span<const Symbol* const> named(const std::string& comparable);

 private:
  const SymbolTable& symbols_;
  absl::flat_hash_map<const Symbol*, std::string> comparable_;
  absl::flat_hash_map<std::string, std::vector<const Symbol*>> by_name_;
};

}  // namespace inlinegrind
