#include "base/text/wording.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text/text.h"

namespace inlinegrind {
namespace {

/// The length of the first character if both XML and terminals take it as text, else 0.
size_t plain_character_length(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7f ? 1 : 0;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const size_t length = size_t{2} + (lead >= 0xe0 ? 1 : 0) + (lead >= 0xf0 ? 1 : 0);
  if (text.size() < length) return 0;
  uint32_t code = lead & (0x7fU >> length);
  for (const char c : text.substr(1, length - 1)) {
    if ((c & 0xc0) != 0x80) return 0;
    code = code << 6 | static_cast<uint32_t>(c & 0x3f);
  }
  const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
  const bool control =
      code < 0xa0 || (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  const bool no_character =
      (code >= 0xd800 && code <= 0xdfff) || code == 0xfffe || code == 0xffff || code > 0x10ffff;
  return overlong || control || no_character ? 0 : length;
}

std::string escape(std::string_view text, bool reversible) {
  if (std::all_of(text.begin(), text.end(),
                  [](char c) { return c >= ' ' && c <= '~' && c != '\\'; })) {
    return std::string(text);
  }
  std::string result;
  while (!text.empty()) {
    const size_t length = reversible && text.starts_with("\\x") ? 0 : plain_character_length(text);
    if (length == 0) result += fmt::format("\\x{:02x}", static_cast<uint8_t>(text[0]));
    result += text.substr(0, length);
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
}

}  // namespace

std::string printable(std::string_view text) { return escape(text, false); }

std::string escape_bytes(std::string_view text) { return escape(text, true); }

std::string unescape_bytes(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto byte = text.size() >= 4 && text.starts_with("\\x")
                          ? parse_number<uint8_t>(text.substr(2, 2), 16)
                          : std::nullopt;
    result += byte ? static_cast<char>(*byte) : text[0];
    text.remove_prefix(byte ? 4 : 1);
  }
  return result;
}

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
