#include "support/terminal.h"

#include <fmt/format.h>

#include "support/needs.h"

namespace test {

std::string on_terminal(Workspace& workspace, unsigned columns, const std::string& command) {
  need_tools({"script"});
  const std::string inner = fmt::format("stty cols {} rows 50; {} 2>/dev/null", columns, command);
  return replace_all(
      workspace.must("unset NO_COLOR COLUMNS; PAGER=cat SHELL=/bin/sh TERM=xterm script -qec " +
                     quote(inner) + " /dev/null"),
      "\r\n", "\n");
}

}  // namespace test
