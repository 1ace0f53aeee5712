#include "support/workspace.h"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <stdexcept>
#include <system_error>

namespace test {
namespace {

namespace fs = std::filesystem;

// Sanitizers get a status of their own, so that a report never passes for "bad input".
constexpr std::string_view kPrologue = R"(set -o pipefail
unset DEBUGINFOD_URLS XDG_CACHE_HOME XDG_CONFIG_HOME PERF_BUILDID_DIR
export RUSTUP_HOME="${RUSTUP_HOME:-$HOME/.rustup}" LC_ALL=C.UTF-8
export ASAN_OPTIONS=exitcode=99:handle_sigill=1 TSAN_OPTIONS=exitcode=99
export UBSAN_OPTIONS=exitcode=99:halt_on_error=1:print_stacktrace=1
)";

int run_bash(std::string script) {
  std::string shell = "bash";
  const std::array<char*, 3> arguments = {shell.data(), script.data(), nullptr};
  pid_t child = 0;
  if (const int error = posix_spawnp(&child, "bash", nullptr, nullptr, arguments.data(), environ)) {
    throw std::system_error(error, std::generic_category(), "bash");
  }
  int status = 0;
  if (waitpid(child, &status, 0) < 0) {
    throw std::system_error(errno, std::generic_category(), "waitpid");
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace

fs::path source_dir() { return INLINEGRIND_SOURCE_DIR; }

fs::path test_build_dir() { return INLINEGRIND_TEST_BUILD_DIR; }

fs::path program_under_test() {
  const char* const chosen = std::getenv("INLINEGRIND_PROGRAM");
  return fs::absolute(chosen != nullptr ? chosen : INLINEGRIND_PROGRAM);
}

fs::path test_program(std::string_view name) { return source_dir() / "tests/programs" / name; }

fs::path test_input(std::string_view name) { return source_dir() / "tests/inputs" / name; }

std::string quote(const std::string& word) { return "'" + replace_all(word, "'", "'\\''") + "'"; }

Workspace::Workspace() {
  std::string pattern = fs::canonical(fs::temp_directory_path()) / "inlinegrind-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(), pattern);
  }
  root_ = pattern;
  dir_ = root_ / "home";
  fs::create_directory(dir_);
  fs::create_directory(root_ / "bin");
  fs::create_symlink(program_under_test(), root_ / "bin/inlinegrind");
}

Workspace::~Workspace() {
  std::error_code ignored;
  if (std::getenv("INLINEGRIND_KEEP_SCRATCH") == nullptr) {
    fs::remove_all(root_, ignored);
  }
}

bool Workspace::exists(std::string_view name) const { return fs::exists(dir_ / name); }

Strings Workspace::files() const {
  Strings names;
  for (const fs::directory_entry& entry : fs::directory_iterator(dir_)) {
    names.push_back(entry.path().filename());
  }
  std::sort(names.begin(), names.end());
  return names;
}

Result Workspace::run(const std::string& command) {
  write_file(root_ / "command", fmt::format("{0}export HOME={1} PATH={2}/bin:$PATH\ncd {1}\n"
                                            "exec </dev/null >{2}/stdout 2>{2}/stderr\n{3}\n",
                                            kPrologue, quote(dir_), quote(root_), command));
  const int status = run_bash(root_ / "command");
  return {status, read_file(root_ / "stdout"), read_file(root_ / "stderr")};
}

std::string Workspace::must(const std::string& command) {
  Result result = run(command);
  if (result.status != 0) {
    throw std::runtime_error(
        fmt::format("status {} from: {}\n{}", result.status, command, result.err.substr(0, 4000)));
  }
  return std::move(result.out);
}

std::uint64_t Workspace::peak_kilobytes(const std::string& arguments) {
  // ASan keeps freed memory for a while, which would count too.
  return to_number(trim(
      must("ASAN_OPTIONS=\"$ASAN_OPTIONS:quarantine_size_mb=0\" python3 -c 'import os, sys; "
           "_, status, usage = os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0); "
           "print(usage.ru_maxrss); sys.exit(status != 0)' inlinegrind " +
           arguments)));
}

std::string Workspace::with_tool(const std::string& name, const std::string& script) {
  write("tools/" + name, "#!/bin/bash\n" + script + "\n");
  fs::permissions(dir_ / "tools" / name, fs::perms::owner_all);
  return "PATH=$PWD/tools:$PATH ";
}

}  // namespace test
