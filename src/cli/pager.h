#pragma once

#include <string_view>

namespace inlinegrind {

/// Whether standard output is a terminal that this job may take over.
bool can_page();

/// Writes to standard output; what is longer than the screen goes through $PAGER, or less.
void show_paged(std::string_view text);

}  // namespace inlinegrind
