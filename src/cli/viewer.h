#pragma once

#include <string>

namespace inlinegrind {

/// Shows a callgrind file in KCachegrind or QCachegrind, and waits for it to be closed.
void open_in_viewer(const std::string& path);

}  // namespace inlinegrind
