// A forked copy of this process holds the profile as it was at that moment, at next to no cost.
// Every few seconds of a live recording, two are made. In both the recording simply ends there, so
// the reader finishes as usual, and the profile is written as a pprof file.
//
// The checkpoint does so at once, and leaves the addresses unresolved, which is quick. Its file
// survives even if every process of ours is killed. The sleeper waits on a pipe, and is killed when
// a newer one takes its place or the conversion succeeds. If the pipe closes first, whether for an
// error, a signal or a crash, it writes the profile with all its names, and says where it is.
#include "record/rescuer.h"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>

#include "base/process/terminal.h"
#include "base/text/wording.h"

namespace inlinegrind {
namespace {

std::string outcome_of_saving(const Rescuer::Steps& steps, bool resolves) {
  std::string problem;
  try {
    if (!steps.prepare(resolves)) return {};
    for (const std::string& path : steps.paths) {
      try {
        steps.save(path);
        return "the recording is kept as " + path;
      } catch (const Error& error) {
        problem = error.what();
      }
      // Only a failure justifies a file in the user's own directory.
      if (!resolves) break;
    }
  } catch (const std::exception& error) {
    problem = error.what();
  }
  if (::access(steps.paths.front().c_str(), F_OK) == 0)
    return "all but the last seconds of the recording are kept as " + steps.paths.front();
  return "the recording could not be kept: " + problem;
}

void kill_and_reap(pid_t& child) {
  if (child > 0) {
    ::kill(child, SIGKILL);
    TEMP_FAILURE_RETRY(::waitpid(child, nullptr, 0));
  }
  child = -1;
}

/// A terminal sends its signals to the whole group, and so does `timeout`.
void leave_process_group() {
  for (const int signal : kEndingSignals) std::signal(signal, SIG_IGN);
  std::signal(SIGTTOU, SIG_IGN);
  ::setpgid(0, 0);
}

}  // namespace

void Rescuer::guard(RecordedRun& run, const std::function<void()>& read) {
  run.pause_with([&](bool is_reader_waiting) {
    if (std::chrono::steady_clock::now() - kept_at_ < std::chrono::seconds(3)) return;
    kept_at_ = std::chrono::steady_clock::now();
    pool_.catch_up();  // so that the recording's bytes are not held up meanwhile
    const Fork fork = [&] { return run.fork_copy([this] { return pool_.fork(); }); };
    fork_sleeper(fork);
    // Each checkpoint would have to read all that has piled up.
    if (role_ == Role::kConverter && !is_reader_waiting) fork_checkpoint(fork);
  });
  try {
    read();
  } catch (...) {
    save_if_copy();
    throw;
  }
  save_if_copy();
}

void Rescuer::keep() {
  fork_sleeper([this] { return pool_.fork(); });
  save_if_copy();
}

void Rescuer::fork_sleeper(const Fork& fork) {
  Pipe pipe;
  const pid_t child = fork();
  if (child < 0) return;
  if (child > 0) {
    kill_and_reap(sleeper_);
    sleeper_ = child;
    lifeline_ = std::move(pipe.writing_end);
    if (!termination_hook_) termination_hook_.emplace([this] { let_go(); });
    return;
  }
  role_ = Role::kSleeper;
  termination_hook_.reset();
  leave_process_group();
  lifeline_ = {};
  pipe.writing_end = {};
  char none = 0;
  TEMP_FAILURE_RETRY(::read(pipe.reading_end.get(), &none, 1));
}

void Rescuer::fork_checkpoint(const Fork& fork) {
  if (checkpoint_ > 0 && ::waitpid(checkpoint_, nullptr, WNOHANG) == 0) return;
  checkpoint_ = fork();
  if (checkpoint_ != 0) return;
  role_ = Role::kCheckpoint;
  termination_hook_.reset();
  leave_process_group();
  lifeline_ = {};
  // Its file would otherwise replace the sleeper's, which is better.
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
}

void Rescuer::save_if_copy() {
  if (role_ == Role::kConverter) return;
  const std::string outcome = outcome_of_saving(steps_, role_ == Role::kSleeper);
  if (role_ == Role::kSleeper && !outcome.empty()) say(printable(outcome));
  std::_Exit(EXIT_SUCCESS);
}

void Rescuer::dismiss() {
  kill_and_reap(sleeper_);
  let_go();
}

void Rescuer::let_go() {
  kill_and_reap(checkpoint_);
  lifeline_ = {};
  if (sleeper_ > 0) TEMP_FAILURE_RETRY(::waitpid(sleeper_, nullptr, 0));
  sleeper_ = -1;
}

}  // namespace inlinegrind
