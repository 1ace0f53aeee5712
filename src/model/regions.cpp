#include "model/regions.h"

#include <fmt/format.h>

#include "base/text.h"
#include "model/names.h"

namespace inlinegrind {
namespace {

constexpr std::string_view kRegionMark = "{omp region";

}  // namespace

std::optional<RegionSymbol> parse_region_symbol(std::string_view symbol) {
  if (!contains(symbol, "omp_")) return std::nullopt;
  for (const std::string_view mark : {"._omp_fn.", ".omp_outlined", ".omp_task_entry."}) {
    const size_t start = symbol.find(mark);
    if (start == std::string_view::npos) continue;
    RegionSymbol region{.function = symbol.substr(0, start)};
    consume_suffix(region.function, " [clone ");
    // clang names a region inside a region for both.
    std::string_view rest = symbol.substr(symbol.rfind(mark) + mark.size());
    consume_prefix(rest, ".");
    region.is_body = consume_prefix(rest, "_debug__");
    consume_prefix(rest, ".");
    region.number = rest.substr(0, rest.find_first_not_of("0123456789"));
    if (region.number.empty()) region.number = "0";
    return region;
  }
  return std::nullopt;
}

std::string region_name(const RegionSymbol& region, std::string_view function) {
  const std::string_view plain = without_signature(function);
  const std::string_view parameters =
      function.substr(static_cast<size_t>(plain.data() - function.data()) + plain.size());
  return fmt::format("{}{}{}{}#{}}}{}", plain, plain.empty() ? "" : "::", kRegionMark,
                     region.is_body ? " body" : "", region.number,
                     parameters.substr(0, parameters.find(" [clone .")));
}

std::optional<std::string_view> function_of_region(std::string_view name) {
  if (!contains(name, kRegionMark)) return std::nullopt;
  name = without_signature(without_context(name));
  const size_t start = name.rfind(kRegionMark);
  if (start == std::string_view::npos || name.find('}', start) != name.size() - 1)
    return std::nullopt;
  name = name.substr(0, start);
  consume_suffix(name, "::");
  return name;
}

}  // namespace inlinegrind
