#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace test {

using Strings = std::vector<std::string>;

std::string read_file(const std::filesystem::path& path);

// Creates missing directories.
void write_file(const std::filesystem::path& path, std::string_view bytes);

// Keeps empty pieces.
Strings split(std::string_view text, char separator);
Strings lines(std::string_view text);
Strings words(std::string_view text);
std::string join(const Strings& pieces, std::string_view separator);
std::string trim(std::string_view text);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
bool contains(std::string_view text, std::string_view part);

// Decimal, or hexadecimal after "0x". Throws on anything else.
std::uint64_t to_number(std::string_view text);

// With or without "0x".
std::uint64_t from_hex(std::string_view text);

// The number, from 1, of the only line of `source` that contains `marker`.
std::uint64_t line_of(const std::filesystem::path& source, std::string_view marker);

}  // namespace test
