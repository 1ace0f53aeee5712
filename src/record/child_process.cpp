#include "record/child_process.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <filesystem>

#include "base/error.h"
#include "base/text/text.h"
#include "binary/search/debuginfod.h"

namespace inlinegrind {
namespace {

std::atomic<pid_t> running_child = 0;

std::atomic<int> signal_to_pass_on = 0;

bool has_ended(pid_t child) {
  siginfo_t ending{};
  return child == 0 ||
         ::waitid(P_PID, static_cast<id_t>(child), &ending, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         ending.si_pid != 0;
}

void pass_signal_on(int signal) {
  // If the child has ended already, the user wants to end the only other wait: that for debuginfod.
  if (has_ended(running_child)) abandon_downloads();
  // Only on SIGINT and SIGTERM does perf finish its file and end the program that it started.
  signal_to_pass_on = signal == SIGINT ? SIGINT : SIGTERM;
  if (const pid_t child = running_child.load(); child > 0) ::kill(child, signal_to_pass_on);
}

bool is_executable(const std::string& path) {
  std::error_code ignored;
  return ::access(path.c_str(), X_OK) == 0 && !std::filesystem::is_directory(path, ignored);
}

}  // namespace

std::string find_program(const std::string& program) {
  if (contains(program, "/")) return is_executable(program) ? program : "";
  const char* search = std::getenv("PATH");
  for (std::string_view rest = search != nullptr ? search : "/usr/bin:/bin"; !rest.empty();) {
    const std::string_view directory = take_until(rest, ':');
    std::string path = fmt::format("{}/{}", directory.empty() ? "." : directory, program);
    if (is_executable(path)) return path;
  }
  return {};
}

ChildProcess::ChildProcess(std::vector<std::string> words, ChildStreams streams) {
  std::vector<char*> argv(words.size() + 1);
  std::transform(words.begin(), words.end(), argv.begin(),
                 [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const auto& [ours, theirs] :
       {std::pair(streams.output, STDOUT_FILENO), std::pair(streams.errors, STDERR_FILENO)}) {
    if (ours != theirs) posix_spawn_file_actions_adddup2(&actions, ours, theirs);
  }
  // This process ignores these signals, and the child should not inherit that.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t restored;
  sigemptyset(&restored);
  sigaddset(&restored, SIGPIPE);
  sigaddset(&restored, SIGXFSZ);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

  const int error = posix_spawnp(&child_, argv[0], &actions, &attributes, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0)
    throw Error("cannot run {}: {}", words[0], std::generic_category().message(error));
  running_child = child_;
  if (signal_to_pass_on != 0) ::kill(child_, signal_to_pass_on);
}

void ChildProcess::end() {
  if (child_ == 0) return;
  ::kill(child_, SIGTERM);
  wait();
}

Ending ChildProcess::wait() {
  int status = 0;
  TEMP_FAILURE_RETRY(::waitpid(child_, &status, 0));
  running_child = child_ = 0;
  return {status, signal_to_pass_on != 0};
}

ChildProcess::SignalsPassedOn::SignalsPassedOn() {
  signal_to_pass_on = 0;
  struct sigaction action{};
  action.sa_handler = pass_signal_on;
  action.sa_flags = SA_RESTART;
  for (size_t index = 0; index < kEndingSignals.size(); ++index) {
    ::sigaction(kEndingSignals[index], nullptr, &earlier_[index]);
    // A shell's background job ignores SIGINT, and is still stopped with it, as perf is.
    if (earlier_[index].sa_handler != SIG_IGN || kEndingSignals[index] == SIGINT)
      ::sigaction(kEndingSignals[index], &action, nullptr);
  }
}

ChildProcess::SignalsPassedOn::~SignalsPassedOn() {
  for (size_t index = 0; index < kEndingSignals.size(); ++index)
    ::sigaction(kEndingSignals[index], &earlier_[index], nullptr);
}

}  // namespace inlinegrind
