#include <fcntl.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "base/process/signals.h"
#include "base/process/terminal.h"
#include "base/text/wording.h"
#include "cli/options/arguments.h"
#include "cli/options/general_options.h"
#include "cli/options/option_table.h"
#include "cli/run/conversion.h"
#include "cli/terminal/viewers.h"
#include "record/program.h"

namespace inlinegrind {
namespace {

constexpr int kBadInput = 1;
constexpr int kBadUsage = 2;

/// The next file to be opened would take a closed stream's number, and with it all that is printed
/// there. Each stand-in is opened the wrong way round, so that using it fails as it did before.
void occupy_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0 &&
        ::open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY) != stream) {
      throw Error("a standard stream is closed, and /dev/null cannot take its place");
    }
  }
}

void prepare_process() {
  remember_inheritance();
  occupy_closed_streams();
  // A closed pipe and a full quota are then write errors like any other.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  handle_fatal_signals();
  // `perf inject --jit` makes a file of each function.
  rlimit files{};
  if (::getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &files);
  }
}

int convert(const Settings& settings) {
  Diagnostics diagnostics(settings.recording.has_value());
  for (const std::string& reason : settings.idle_options) diagnostics.caution("{}", reason);
  std::string opened_path;
  int status = EXIT_SUCCESS;
  try {
    Conversion conversion(settings, diagnostics);
    status = static_cast<int>(conversion.run());
    opened_path = conversion.opened_path();
#ifndef INLINEGRIND_SANITIZED
    // Everything is written. Freeing a large profile piece by piece would take a tenth of the run.
    if (!settings.opened) std::_Exit(status);
#endif
  } catch (const EarlyVerdict& early) {
    for (const std::string& line : early.verdict.lines) say(line);
    return static_cast<int>(early.verdict.kind);
  } catch (const Error&) {
    if (!settings.quiet || settings.strict) print_diagnostics(diagnostics);
    throw;
  }
  if (settings.opened)
    open_in_viewer(settings.outputs[*settings.opened].format->viewer, opened_path);
  return status;
}

int fail(int status, std::string_view message, std::string_view advice = "") {
  std::fputs(fmt::format("inlinegrind: error: {}\n{}", printable(message), advice).c_str(), stderr);
  return status;
}

int run(const std::vector<std::string>& words) {
  try {
    prepare_process();
    const auto [options, operands] = Arguments(words);
    if (options.has(option::kHelp) || options.has(option::kVersion)) {
      write_fully(
          STDOUT_FILENO,
          options.has(option::kHelp) ? help_text() : "inlinegrind " INLINEGRIND_VERSION "\n",
          "standard output");
      return EXIT_SUCCESS;
    }
    return convert(Settings(options, operands));
  } catch (const UsageError& error) {
    return fail(kBadUsage, error.what(), "inlinegrind --help lists the options.\n");
  } catch (const std::bad_alloc&) {
    return fail(kBadInput, "out of memory");
  } catch (const std::exception& error) {
    return fail(kBadInput, error.what());
  }
}

}  // namespace
}  // namespace inlinegrind

int main(int argc, char** argv) { return inlinegrind::run({argv + 1, argv + argc}); }
