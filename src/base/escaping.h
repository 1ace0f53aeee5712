#pragma once

#include <string>
#include <string_view>

namespace inlinegrind {

/// Spells control characters and bytes that are not UTF-8 as `\xNN`.
std::string printable(std::string_view text);

/// printable() text, in quotes, as a JSON string.
std::string json_string(std::string_view text);

/// Like printable(), but unescape_bytes() gives back exactly `text`.
std::string escape_bytes(std::string_view text);
std::string unescape_bytes(std::string_view text);

}  // namespace inlinegrind
