#include "cli/viewer.h"

#include <sys/wait.h>

#include <csignal>

#include "base/error.h"
#include "cli/child_process.h"

namespace inlinegrind {

void open_in_viewer(const std::string& path) {
  for (const std::string viewer : {"kcachegrind", "qcachegrind"}) {
    if (!can_run(viewer)) continue;
    const int status = run_program({viewer, path.starts_with('-') ? "./" + path : path}, true);
    if (status != 0 && !(WIFSIGNALED(status) && WTERMSIG(status) == SIGINT)) {
      throw Error("{} is written, but {} failed; is there a display and a D-Bus session?", path,
                  viewer);
    }
    return;
  }
  throw Error(
      "{} is written, but there is no viewer to open it; install kcachegrind or qcachegrind", path);
}

}  // namespace inlinegrind
