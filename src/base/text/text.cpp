#include "base/text/text.h"

#include <algorithm>

namespace inlinegrind {

size_t length_of(std::string_view text) {
  constexpr unsigned kLeadingBits = 0xc0;
  constexpr unsigned kContinuation = 0x80;
  return static_cast<size_t>(std::ranges::count_if(
      text, [](unsigned char byte) { return (byte & kLeadingBits) != kContinuation; }));
}

std::optional<uint64_t> parse_seconds(std::string_view text) {
  constexpr uint64_t kMostSeconds = 18'446'744'072;
  const auto seconds = parse_number(take_until(text, '.'));
  if (!seconds || !std::all_of(text.begin(), text.end(), is_digit)) return std::nullopt;
  uint64_t nanoseconds = std::min(*seconds, kMostSeconds);
  for (size_t digit = 0; digit < 9; ++digit) {
    nanoseconds *= 10;
    if (digit < text.size()) nanoseconds += static_cast<uint64_t>(text[digit] - '0');
  }
  return nanoseconds;
}

}  // namespace inlinegrind
