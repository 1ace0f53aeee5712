#include "cli/viewer.h"

#include <fmt/ranges.h>

#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "cli/child_process.h"

namespace inlinegrind {

void open_in_viewer(const Viewer& viewer, const std::string& path) {
  std::vector<std::string> missing;
  for (std::string_view rest = viewer.programs; !rest.empty();) {
    const std::string program(take_word(rest));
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
