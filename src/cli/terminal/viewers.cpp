#include "cli/terminal/viewers.h"

#include <fmt/ranges.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "base/error.h"
#include "base/io/output.h"
#include "base/text/text.h"
#include "record/child_process.h"
#include "record/program.h"

namespace inlinegrind {
namespace {

std::string pager_command() {
  const char* chosen = std::getenv("PAGER");
  return chosen != nullptr ? chosen : can_run("less") ? "less" : "";
}

bool fits_screen(std::string_view text) {
  winsize size{};
  return ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row == 0 ||
         std::ranges::count(text, '\n') < size.ws_row;
}

/// False if the shell could not start the pager.
bool run_pager(const std::string& command, std::string_view text) {
  constexpr int kCannotExecute = 126;
  constexpr int kNotFound = 127;
  TemporaryFile file(TemporaryFile::default_directory());
  write_fully(file.take_descriptor().get(), text, file.path());
  // Keep the colours, and leave the text on the screen afterwards.
  ::setenv("LESS", "FRX", 0);
  // The trap keeps the shell waiting through a Ctrl-C that the pager handles.
  const int status =
      run_program({"/bin/sh", "-c", "trap : INT; exec <\"$0\"; " + command, file.path()}).status;
  return !WIFEXITED(status) ||
         (WEXITSTATUS(status) != kCannotExecute && WEXITSTATUS(status) != kNotFound);
}

}  // namespace

bool can_page() { return ::tcgetpgrp(STDOUT_FILENO) == ::getpgrp(); }

void show_paged(std::string_view text) {
  const std::string command = pager_command();
  if (command.empty() || fits_screen(text) || !run_pager(command, text))
    write_fully(STDOUT_FILENO, text, "standard output");
}

void open_in_viewer(const Viewer& viewer, const std::string& path) {
  std::vector<std::string> missing;
  for (const std::string_view name : viewer.programs) {
    const std::string program(name);
    if (!can_run(program)) {
      missing.push_back(program);
      continue;
    }
    const Ending ending = run_program({program, path.starts_with('-') ? "./" + path : path},
                                      {.output = STDERR_FILENO});
    if (ending.status != 0 && !ending.was_interrupted)
      throw Error("{} is written, but {} failed; is there {}?", path, program, viewer.needs);
    return;
  }
  throw Error("{} is written, but there is no viewer to open it; install {}", path,
              fmt::join(missing, " or "));
}

}  // namespace inlinegrind
