#pragma once

#include <string_view>

// The page's own files, which assets.cmake embeds.
namespace inlinegrind {

struct PageAsset {
  std::string_view text;
  /// The raw bytes of the hash, not its hexadecimal digits.
  std::string_view sha256;
};

/// A format string, with a named field for each of the other parts.
extern const std::string_view kPageMarkup;
extern const PageAsset kPageStyle;
extern const PageAsset kPageScript;

}  // namespace inlinegrind
