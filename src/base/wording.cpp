#include "base/wording.h"

#include <fmt/format.h>

#include <cmath>

#include "base/text.h"

namespace inlinegrind {

std::string excerpt(std::string_view text) {
  constexpr size_t kLength = 60;
  text = trim(text);
  return fmt::format("\"{}{}\"", text.substr(0, kLength), text.size() > kLength ? "..." : "");
}

std::string with_commas(int64_t number) {
  const auto bits = static_cast<uint64_t>(number);
  return fmt::format("{}{}", number < 0 ? "-" : "", fmt::group_digits(number < 0 ? -bits : bits));
}

std::string count_of(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", with_commas(static_cast<int64_t>(count)), noun,
                     count == 1 ? "" : "s");
}

std::string percent(int64_t part, int64_t whole) {
  const double share =
      whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole);
  if (share != 0 && std::abs(share) < 0.05) return "<0.1%";
  return fmt::format("{:.1f}%", share);
}

}  // namespace inlinegrind
