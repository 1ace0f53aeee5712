#pragma once

// Formats text and numbers for messages and outputs.

#include <cstdint>
#include <string>
#include <string_view>

namespace inlinegrind {

/// Spells control characters and bytes that are not UTF-8 as `\xNN`.
std::string printable(std::string_view text);

/// Like printable(), but unescape_bytes() gives back exactly `text`.
std::string escape_bytes(std::string_view text);
std::string unescape_bytes(std::string_view text);

/// The start of `text`, short enough to quote in a message.
std::string excerpt(std::string_view text);

/// "1,234,567"
std::string with_commas(int64_t number);

/// "1 sample", "2 samples"
std::string count_of(uint64_t count, std::string_view noun);

/// "12.3%". A share that is not zero never reads as zero.
std::string percent(int64_t part, int64_t whole);

}  // namespace inlinegrind
