#pragma once

// Small tools for parsing text. The take_ and consume_ functions shorten their first argument.

#include <charconv>
#include <cstdint>
#include <memory_resource>
#include <optional>
#include <string>
#include <string_view>

namespace inlinegrind {

/// Keeps copies of many short texts in a few blocks, which are freed together.
class TextArena {
 public:
  /// The copy is valid for the arena's life.
  std::string_view keep(std::string_view text) {
    char* copy = static_cast<char*>(blocks_.allocate(text.size(), 1));
    return {copy, text.copy(copy, text.size())};
  }

 private:
  std::pmr::monotonic_buffer_resource blocks_;
};

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_hex_digit(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F');
}
constexpr bool is_word_char(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

constexpr bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

constexpr std::string_view trim_left(std::string_view text) {
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  return text;
}
constexpr std::string_view trim_right(std::string_view text) {
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}
constexpr std::string_view trim(std::string_view text) { return trim_right(trim_left(text)); }

/// Removes `prefix` if `text` has it.
constexpr bool consume_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}
constexpr bool consume_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

/// Removes and returns the next blank-separated word; empty at the end.
constexpr std::string_view take_word(std::string_view& text) {
  text = trim_left(text);
  size_t length = 0;
  while (length < text.size() && !is_blank(text[length])) ++length;
  const std::string_view word = text.substr(0, length);
  text.remove_prefix(length);
  return word;
}

/// These three take `words` as a list with blanks between them.
template <class Test>
bool any_word(std::string_view words, Test test) {
  while (!words.empty()) {
    if (test(take_word(words))) return true;
  }
  return false;
}

inline bool starts_with_any(std::string_view text, std::string_view prefixes) {
  return any_word(prefixes, [&](std::string_view prefix) { return text.starts_with(prefix); });
}

inline bool is_one_of(std::string_view text, std::string_view words) {
  return any_word(words, [&](std::string_view word) { return text == word; });
}

/// Removes and returns the text before `separator`, or all of it. The separator goes too.
constexpr std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view field = text.substr(0, text.find(separator));
  text.remove_prefix(field.size() == text.size() ? field.size() : field.size() + 1);
  return field;
}

/// Removes and returns the next line, without its LF or CRLF.
constexpr std::string_view take_line(std::string_view& text) {
  std::string_view line = take_until(text, '\n');
  while (!line.empty() && line.back() == '\r') line.remove_suffix(1);
  return line;
}

constexpr std::string_view base_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

/// The number that is the whole of `text`.
template <class Integer = uint64_t>
std::optional<Integer> parse_number(std::string_view text, int base = 10) {
  Integer value{};
  const char* begin = text.data();
  const char* end = begin + text.size();
  const auto result = std::from_chars(begin, end, value, base);
  if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  return value;
}

/// A hexadecimal number, with or without "0x".
inline std::optional<uint64_t> parse_hex(std::string_view text) {
  consume_prefix(text, "0x");
  return parse_number(text, 16);
}

/// The length in UTF-8 characters.
size_t length_of(std::string_view text);

/// Decimal seconds, such as "10.5", in nanoseconds.
std::optional<uint64_t> parse_seconds(std::string_view text);

}  // namespace inlinegrind
