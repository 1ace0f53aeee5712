#pragma once

#include <string>

#include "support/workspace.h"

namespace test {

// What `command` shows on a terminal of `columns` columns.
std::string on_terminal(Workspace& workspace, unsigned columns, const std::string& command);

}  // namespace test
