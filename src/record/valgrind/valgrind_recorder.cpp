#include "record/valgrind/valgrind_recorder.h"

#include <filesystem>

#include "base/text/text.h"
#include "record/supervisor.h"

namespace inlinegrind {
namespace {

class ValgrindRecorder final : public Recorder {
 public:
  bool writes_stream() const override { return false; }

  void record(Supervisor& supervisor) const override {
    // The program may change its directory, and Valgrind expands each % in the path.
    const std::string path = std::filesystem::absolute(supervisor.path());
    std::string pattern;
    for (const char letter : path) pattern.append(letter == '%' ? 2 : 1, letter);
    std::vector<std::string> command = {
        "valgrind", "--quiet", "--tool=callgrind", "--dump-instr=yes", "--collect-jumps=yes",
        "--trace-children=yes", "--vgdb=no", "--callgrind-out-file=" + pattern + ".%p",
        // A forked child would report its parent's costs again, unless they are written first.
        "--dump-before=fork", "--dump-before=__libc_fork", "--"};
    const std::vector<std::string>& program = supervisor.request().command;
    command.insert(command.end(), program.begin(), program.end());
    const pid_t pid = supervisor.launch(command);
    supervisor.begin();
    while (supervisor.goes_on()) supervisor.wait();
    supervisor.end_program();
    std::error_code ignored;
    std::filesystem::rename(fmt::format("{}.{}", path, pid), path, ignored);
  }
};

}  // namespace

std::unique_ptr<Recorder> valgrind_recorder(const RecordRequest& /*request*/) {
  if (!can_run("valgrind")) throw Unavailable("Valgrind is not installed", "install valgrind");
  return std::make_unique<ValgrindRecorder>();
}

}  // namespace inlinegrind
