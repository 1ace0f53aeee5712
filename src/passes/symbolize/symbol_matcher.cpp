#include "passes/symbolize/symbol_matcher.h"

#include <algorithm>

#include "model/names.h"
#include "model/regions.h"

namespace inlinegrind {

std::string comparable_name(std::string_view name) {
  name = name.substr(0, name.find_first_of("@'"));
  // perf prints a region of a C++ function under the function's own name.
  if (const auto region = parse_region_symbol(name); region && !region->function.empty())
    name = region->function;
  name = function_of_region(name).value_or(name);
  return short_name(readable_name(without_clone_suffix(name.substr(0, name.find(" [clone .")))));
}

bool SymbolMatcher::matches(std::span<const Symbol> aliases, const std::string& comparable) {
  return std::any_of(aliases.begin(), aliases.end(), [&](const Symbol& alias) {
    const auto [entry, inserted] = comparable_.try_emplace(&alias);
    if (inserted) entry->second = comparable_name(alias.name);
    return entry->second == comparable;
  });
}

std::span<const Symbol* const> SymbolMatcher::named(const std::string& comparable) {
  if (by_name_.empty()) {
    for (const Symbol& symbol : symbols_.all()) {
      if (!symbol.name.ends_with("@plt")) by_name_[comparable_name(symbol.name)].push_back(&symbol);
    }
  }
  const auto found = by_name_.find(comparable);
  if (found == by_name_.end()) return {};
  return found->second;
}

}  // namespace inlinegrind
