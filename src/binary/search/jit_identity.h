#pragma once

#include <string>
#include <string_view>

#include "model/module.h"

namespace inlinegrind {

/// Why the perf map or jitdump at `path`, which holds `bytes`, cannot be the one that the recorded
/// process wrote. Empty if it can.
std::string difference_from_process(const std::string& path, std::string_view bytes,
                                    const Module& recorded);

}  // namespace inlinegrind
