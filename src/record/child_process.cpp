#include "record/child_process.h"

#include <sys/wait.h>

#include <atomic>

#include "base/error.h"
#include "binary/search/debuginfod.h"
#include "record/program.h"

namespace inlinegrind {
namespace {

std::atomic<pid_t> running_child = 0;
std::atomic<int> signal_that_ends = 0;
std::atomic<bool> was_told_to_end = false;

bool has_ended(pid_t child) {
  siginfo_t ending{};
  return child == 0 ||
         ::waitid(P_PID, static_cast<id_t>(child), &ending, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         ending.si_pid != 0;
}

void pass_signal_on(int /*signal*/) {
  // If the child has ended already, the user wants to end the only other wait: that for debuginfod.
  if (has_ended(running_child)) abandon_downloads();
  was_told_to_end = true;
  if (const pid_t child = running_child.load(); child > 0) ::kill(child, signal_that_ends);
}

}  // namespace

ChildProcess::ChildProcess(const std::function<void()>& body, int end_signal)
    : signals_(end_signal) {
  sigset_t all;
  sigset_t earlier;
  sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &earlier);
  child_ = ::fork();
  if (child_ == 0) {
    body();
    std::_Exit(EXIT_SUCCESS);
  }
  if (child_ > 0) running_child = child_;
  if (child_ > 0 && was_told_to_end) ::kill(child_, end_signal);
  ::pthread_sigmask(SIG_SETMASK, &earlier, nullptr);
  if (child_ < 0) throw Error("cannot start a process: {}", errno_text());
}

void ChildProcess::end() {
  if (child_ == 0) return;
  ::kill(child_, signal_that_ends);
  wait();
}

Ending ChildProcess::wait() {
  int status = 0;
  TEMP_FAILURE_RETRY(::waitpid(child_, &status, 0));
  running_child = child_ = 0;
  return {status, was_told_to_end};
}

ChildProcess::SignalsPassedOn::SignalsPassedOn(int as_signal) {
  signal_that_ends = as_signal;
  was_told_to_end = false;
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

Ending run_program(const std::vector<std::string>& words, ChildStreams streams) {
  const auto run = [&] {
    ::dup2(streams.output, STDOUT_FILENO);
    ::dup2(streams.errors, STDERR_FILENO);
    become(words);
  };
  return ChildProcess(run, SIGTERM).wait();
}

}  // namespace inlinegrind
