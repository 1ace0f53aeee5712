#pragma once

#include <string>

#include "formats/format.h"

namespace inlinegrind {

/// Shows a file, and waits for the viewer to be closed.
void open_in_viewer(const Viewer& viewer, const std::string& path);

}  // namespace inlinegrind
