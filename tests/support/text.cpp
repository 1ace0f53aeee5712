#include "support/text.h"

#include <fmt/format.h>

#include <charconv>
#include <fstream>
#include <sstream>
#include <stdexcept>

namespace test {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

std::uint64_t parse_in_base(std::string_view text, int base) {
  std::uint64_t value = 0;
  const char* const begin = text.data();
  const char* const end = begin + text.size();
  const auto [stop, error] = std::from_chars(begin, end, value, base);
  if (error != std::errc{} || stop != end) {
    throw std::runtime_error(fmt::format("'{}' is not a number", text));
  }
  return value;
}

}  // namespace

std::string read_file(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) {
    throw std::runtime_error("cannot read " + path.string());
  }
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream file(path, std::ios::binary);
  if (!(file << bytes << std::flush)) {
    throw std::runtime_error("cannot write " + path.string());
  }
}

Strings split(std::string_view text, char separator) {
  Strings pieces;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    pieces.emplace_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.emplace_back(text);
  return pieces;
}

Strings lines(std::string_view text) {
  Strings pieces = split(text, '\n');
  if (pieces.back().empty()) {
    pieces.pop_back();
  }
  return pieces;
}

Strings words(std::string_view text) {
  Strings pieces;
  for (auto start = text.find_first_not_of(kBlanks); start != std::string_view::npos;) {
    const auto end = text.find_first_of(kBlanks, start);
    pieces.emplace_back(text.substr(start, end - start));
    start = text.find_first_not_of(kBlanks, end);
  }
  return pieces;
}

std::string join(const Strings& pieces, std::string_view separator) {
  std::string text;
  std::string_view before;
  for (const std::string& piece : pieces) {
    text.append(before).append(piece);
    before = separator;
  }
  return text;
}

std::string trim(std::string_view text) {
  const auto start = text.find_first_not_of(kBlanks);
  if (start == std::string_view::npos) {
    return {};
  }
  return std::string(text.substr(start, text.find_last_not_of(kBlanks) + 1 - start));
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::uint64_t to_number(std::string_view text) {
  return text.starts_with("0x") ? from_hex(text) : parse_in_base(text, 10);
}

std::uint64_t from_hex(std::string_view text) {
  return parse_in_base(text.starts_with("0x") ? text.substr(2) : text, 16);
}

std::uint64_t line_of(const std::filesystem::path& source, std::string_view marker) {
  std::vector<std::uint64_t> found;
  std::uint64_t number = 0;
  for (const std::string& line : lines(read_file(source))) {
    ++number;
    if (contains(line, marker)) {
      found.push_back(number);
    }
  }
  if (found.size() != 1) {
    throw std::runtime_error(
        fmt::format("{} lines of {} hold '{}'", found.size(), source.string(), marker));
  }
  return found.front();
}

}  // namespace test
