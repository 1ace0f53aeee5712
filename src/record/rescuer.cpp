// Saving the profile before every conversion would cost each run time and disk, and afterwards the
// passes have changed it. So the process forks: the child keeps the profile as it was read, at next
// to no cost, and sleeps on a pipe. On success it is killed. If the pipe closes first, whether for
// an error, a signal or a crash, the child writes the profile.
#include "record/rescuer.h"

#include <sys/wait.h>

#include <csignal>
#include <cstdlib>

#include "base/io/handles.h"
#include "base/process/terminal.h"
#include "base/text/wording.h"

namespace inlinegrind {
namespace {

std::string outcome_of_saving(const std::function<void()>& prepare,
                              const std::function<void(const std::string&)>& save,
                              const std::vector<std::string>& paths) {
  std::string problem;
  try {
    prepare();
    for (const std::string& path : paths) {
      try {
        save(path);
        return "the recording is kept as " + path;
      } catch (const Error& error) {
        problem = error.what();
      }
    }
  } catch (const std::exception& error) {
    problem = error.what();
  }
  return "the recording could not be kept: " + problem;
}

}  // namespace

Rescuer::Rescuer(WorkerPool& pool, const std::function<void()>& prepare,
                 const std::function<void(const std::string&)>& save,
                 const std::vector<std::string>& paths) {
  Pipe pipe;
  lifeline_ = std::move(pipe.writing_end);
  child_ = pool.fork();
  if (child_ != 0) {
    termination_hook_.emplace([this] { let_go(); });
    return;
  }
  // A terminal sends these to the whole group.
  for (const int signal : kEndingSignals) std::signal(signal, SIG_IGN);
  lifeline_ = {};
  char none = 0;
  TEMP_FAILURE_RETRY(::read(pipe.reading_end.get(), &none, 1));
  say(printable(outcome_of_saving(prepare, save, paths)));
  std::_Exit(EXIT_SUCCESS);
}

void Rescuer::dismiss() {
  if (child_ > 0) ::kill(child_, SIGKILL);
  let_go();
}

void Rescuer::let_go() {
  lifeline_ = {};
  if (child_ > 0) TEMP_FAILURE_RETRY(::waitpid(child_, nullptr, 0));
  child_ = -1;
}

}  // namespace inlinegrind
