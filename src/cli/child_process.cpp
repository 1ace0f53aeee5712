#include "cli/child_process.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"

namespace inlinegrind {
namespace {

std::atomic<pid_t> running_child = 0;

void pass_signal_on(int signal) {
  if (const pid_t child = running_child.load(); child > 0) ::kill(child, signal);
}

bool is_executable(const std::string& path) {
  std::error_code ignored;
  return ::access(path.c_str(), X_OK) == 0 && !std::filesystem::is_directory(path, ignored);
}

}  // namespace

bool can_run(const std::string& program) {
  if (contains(program, "/")) return is_executable(program);
  const char* search = std::getenv("PATH");
  for (std::string_view rest = search != nullptr ? search : "/usr/bin:/bin"; !rest.empty();) {
    const std::string_view directory = take_until(rest, ':');
    if (is_executable(fmt::format("{}/{}", directory.empty() ? "." : directory, program)))
      return true;
  }
  return false;
}

int run_program(std::vector<std::string> words, bool stdout_to_stderr) {
  std::vector<char*> argv(words.size() + 1);
  std::transform(words.begin(), words.end(), argv.begin(),
                 [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (stdout_to_stderr) posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
  // The signals that this program ignores are the child's own business.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t restored;
  sigemptyset(&restored);
  sigaddset(&restored, SIGPIPE);
  sigaddset(&restored, SIGXFSZ);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

  const auto on_interrupt = std::signal(SIGINT, pass_signal_on);
  const auto on_terminate = std::signal(SIGTERM, pass_signal_on);
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv[0], &actions, &attributes, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  running_child = child;
  int status = 0;
  if (error == 0) TEMP_FAILURE_RETRY(::waitpid(child, &status, 0));
  running_child = 0;
  std::signal(SIGINT, on_interrupt);
  std::signal(SIGTERM, on_terminate);
  if (error != 0)
    throw Error("cannot run {}: {}", words[0], std::generic_category().message(error));
  return status;
}

}  // namespace inlinegrind
