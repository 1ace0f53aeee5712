// The programs that show a result: the pager, and the viewers that --open runs.
#pragma once

#include <string>
#include <string_view>

#include "formats/format.h"

namespace inlinegrind {

/// Whether standard output is a terminal, and this process is in its foreground.
bool can_page();

/// Writes to standard output; what is longer than the screen goes through $PAGER, or less.
void show_paged(std::string_view text);

/// Shows a file, and waits for the viewer to be closed.
void open_in_viewer(const Viewer& viewer, const std::string& path);

}  // namespace inlinegrind
