#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace inlinegrind {

struct DeclaredName {
  std::string_view name;
  /// 0 if it is not known.
  uint32_t line = 0;
};

/// What a programmer would call each of these functions. Different names stay different, and so do
/// closures on different lines. The result does not depend on the order. A name that is neither
/// C++'s nor Rust's stays as it is.
std::vector<std::string> readable_names(std::span<const DeclaredName> functions);

}  // namespace inlinegrind
