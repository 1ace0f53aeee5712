#pragma once

#include <string>

#include "support/workspace.h"

namespace test {

// The rows of a report that follow the line starting with `heading`, up to the next heading, each
// with single blanks between its words. Column titles are left out.
Strings report_rows(const std::string& report, const std::string& heading);

// What `command` shows on a terminal of `columns` columns.
std::string on_terminal(Workspace& workspace, unsigned columns, const std::string& command);

}  // namespace test
