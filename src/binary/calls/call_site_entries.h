#pragma once

#include <optional>
#include <vector>

#include "binary/binary.h"

namespace inlinegrind {

/// Where each tail call of the function over `address` ends, from its call-site entries in DWARF.
/// Nothing, unless the compiler vouches that these are all. For the main thread.
std::optional<std::vector<ElfAddress>> listed_tail_calls(Binary& binary, ElfAddress address);

}  // namespace inlinegrind
