#include "model/units.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "base/text/text.h"

namespace inlinegrind {
namespace {

enum class Dimension : uint8_t { kTime, kMemory, kCount };

struct Unit {
  Dimension dimension;
  Cost size;
  /// Empty for a unit that is accepted in inputs but never shown.
  std::string_view symbol;
  /// Separated by blanks.
  std::string_view spellings;
};

constexpr Cost kSecond = 1'000'000'000;

/// Within each dimension, the units are listed from the smallest to the largest.
constexpr std::array kUnits = {
    Unit{Dimension::kTime, 1, "ns", "nanoseconds nanosecond ns"},
    Unit{Dimension::kTime, 1'000, "us", "microseconds microsecond us \u00b5s \u03bcs"},
    Unit{Dimension::kTime, 1'000'000, "ms", "milliseconds millisecond ms"},
    Unit{Dimension::kTime, kSecond, "s", "seconds second sec s"},
    Unit{Dimension::kTime, 60 * kSecond, "", "minutes minute min"},
    Unit{Dimension::kTime, 3600 * kSecond, "h", "hours hour hr"},
    Unit{Dimension::kMemory, 1, "B", "bytes byte B"},
    Unit{Dimension::kMemory, Cost{1} << 10, "KiB", "kilobytes kilobyte kbyte kb kB KB KiB"},
    Unit{Dimension::kMemory, Cost{1} << 20, "MiB", "megabytes megabyte mbyte mb MB MiB"},
    Unit{Dimension::kMemory, Cost{1} << 30, "GiB", "gigabytes gigabyte gbyte gb GB GiB"},
    Unit{Dimension::kMemory, Cost{1} << 40, "TiB", "terabytes terabyte tbyte tb TB TiB"},
    Unit{Dimension::kCount, 1'000, "k", ""},
    Unit{Dimension::kCount, 1'000'000, "M", ""},
    Unit{Dimension::kCount, 1'000'000'000, "G", ""},
    Unit{Dimension::kCount, 1'000'000'000'000, "T", ""},
    Unit{Dimension::kCount, 1'000'000'000'000'000, "P", ""},
};

const Unit* unit_named(std::string_view name) {
  for (const Unit& unit : kUnits) {
    for (std::string_view rest = unit.spellings; !rest.empty();) {
      if (take_word(rest) == name) return &unit;
    }
  }
  return nullptr;
}

}  // namespace

Cost units_per(std::string_view coarse, std::string_view fine) {
  if (coarse == fine) return 1;
  const Unit* large = unit_named(coarse);
  const Unit* small = unit_named(fine);
  const bool are_alike =
      large != nullptr && small != nullptr && large->dimension == small->dimension;
  return are_alike ? large->size / small->size : 0;
}

bool is_measured(std::string_view unit) { return unit_named(unit) != nullptr; }

std::string brief_quantity(Cost cost, std::string_view unit) {
  constexpr Cost kLeastShortenedCount = 100'000;
  // The least figures that round up to one more digit.
  constexpr double kTen = 9.995;
  constexpr double kHundred = 99.95;
  constexpr double kThousand = 999.5;

  const Unit* given = unit_named(unit);
  if (cost == 0 || (given == nullptr && std::abs(cost) < kLeastShortenedCount))
    return std::to_string(cost);
  const Dimension dimension = given != nullptr ? given->dimension : Dimension::kCount;
  const double amount =
      static_cast<double>(cost) * static_cast<double>(given != nullptr ? given->size : 1);
  double figure = 0;
  std::string_view symbol;
  for (const Unit& shown : kUnits) {
    if (shown.dimension != dimension || shown.symbol.empty()) continue;
    figure = amount / static_cast<double>(shown.size);
    symbol = shown.symbol;
    if (std::abs(figure) >= kThousand) continue;
    if (shown.size == 1) return fmt::format("{} {}", figure, symbol);
    break;
  }
  const int decimals = (std::abs(figure) < kTen ? 1 : 0) + (std::abs(figure) < kHundred ? 1 : 0);
  return fmt::format("{:.{}f} {}", figure, decimals, symbol);
}

}  // namespace inlinegrind
