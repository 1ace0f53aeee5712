#pragma once

#include <string>
#include <string_view>

namespace inlinegrind {

/// Compresses for speed more than for size.
std::string gzip(std::string_view plain);

}  // namespace inlinegrind
