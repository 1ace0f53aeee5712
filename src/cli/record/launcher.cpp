#include "cli/record/launcher.h"

#include <fcntl.h>

#include <cstdlib>

#include "base/error.h"
#include "base/escaping.h"
#include "base/text.h"
#include "cli/messages.h"

namespace inlinegrind {

Launcher::Launcher(const std::filesystem::path& directory)
    : link_(std::filesystem::absolute(directory) / kLauncherName),
      output_(::fcntl(STDOUT_FILENO, F_DUPFD, STDERR_FILENO + 1)) {
  std::filesystem::create_symlink(std::filesystem::read_symlink("/proc/self/exe"), link_);
}

Launcher::~Launcher() { ::unlink(link_.c_str()); }

std::vector<std::string> Launcher::wrap(std::vector<std::string> command) const {
  command.insert(command.begin(), {link_.string(), std::to_string(output_.get())});
  return command;
}

void become_program_if_launcher(std::span<char*> argv) {
  constexpr int kCannotExecute = 126;
  if (argv.size() < 3 || base_name(argv[0]) != kLauncherName) return;
  const int output = parse_number<int>(argv[1]).value_or(-1);
  ::dup2(output, STDOUT_FILENO);
  ::close(output);
  ::execvp(argv[2], &argv[2]);
  say(printable(fmt::format("error: cannot run {}: {}", argv[2], errno_text())));
  std::_Exit(kCannotExecute);
}

}  // namespace inlinegrind
