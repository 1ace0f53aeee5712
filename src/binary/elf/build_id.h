#pragma once

#include <absl/strings/escaping.h>

#include <string>
#include <string_view>

namespace inlinegrind {

inline std::string build_id_text(std::string_view bytes) {
  return absl::BytesToHexString({bytes.data(), bytes.size()});
}

/// perf keeps no more than the first 20 bytes of an id.
inline bool same_build_id(std::string_view left, std::string_view right) {
  constexpr size_t kDigitsKept = 40;
  return left.substr(0, kDigitsKept) == right.substr(0, kDigitsKept);
}

}  // namespace inlinegrind
