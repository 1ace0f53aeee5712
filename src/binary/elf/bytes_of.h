#pragma once

#include <string_view>

namespace inlinegrind {

/// A header as an ELF file of this machine's byte order stores it.
template <class Value>
std::string_view bytes_of(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

}  // namespace inlinegrind
