#include "record/valgrind/valgrind_recorder.h"

#include <filesystem>

#include "base/text/text.h"
#include "record/supervisor.h"

namespace inlinegrind {
namespace {

/// Runs the program under one of Valgrind's tools. Each process writes a file of its own, whose
/// path ends in its id. The program's is renamed to Supervisor::path().
void run_valgrind(Supervisor& supervisor, std::string_view tool,
                  std::initializer_list<std::string> options) {
  // The program may change its directory, and Valgrind expands each % in the path.
  const std::string path = std::filesystem::absolute(supervisor.path());
  std::string pattern;
  for (const char letter : path) pattern.append(letter == '%' ? 2 : 1, letter);
  std::vector<std::string> command = {"valgrind", "--quiet", "--vgdb=no",
                                      fmt::format("--tool={}", tool),
                                      fmt::format("--{}-out-file={}.%p", tool, pattern)};
  command.insert(command.end(), options);
  command.emplace_back("--");
  const std::vector<std::string>& program = supervisor.request().command;
  command.insert(command.end(), program.begin(), program.end());
  const pid_t pid = supervisor.launch(command);
  supervisor.begin();
  while (supervisor.goes_on()) supervisor.wait();
  supervisor.end_program();
  std::error_code ignored;
  std::filesystem::rename(fmt::format("{}.{}", path, pid), path, ignored);
}

class CallgrindRecorder final : public Recorder {
 public:
  bool writes_stream() const override { return false; }

  void record(Supervisor& supervisor) const override {
    run_valgrind(
        supervisor, "callgrind",
        {"--dump-instr=yes", "--collect-jumps=yes", "--trace-children=yes",
         // A forked child would report its parent's costs again, unless they are written first.
         "--dump-before=fork", "--dump-before=__libc_fork"});
  }
};

class DhatRecorder final : public Recorder {
 public:
  bool writes_stream() const override { return false; }

  void record(Supervisor& supervisor) const override {
    run_valgrind(supervisor, "dhat", {"--num-callers=200", "--fullpath-after="});
    // A forked child's file has all of its parent's blocks again.
    const std::filesystem::path path = supervisor.path();
    for (const auto& entry : std::filesystem::directory_iterator(path.parent_path())) {
      if (entry.path().native().starts_with(path.native() + ".")) std::filesystem::remove(entry);
    }
  }
};

void require_valgrind() {
  if (!can_run("valgrind")) throw Unavailable("Valgrind is not installed", "install valgrind");
}

}  // namespace

std::unique_ptr<Recorder> valgrind_recorder(const RecordRequest& /*request*/) {
  require_valgrind();
  return std::make_unique<CallgrindRecorder>();
}

std::unique_ptr<Recorder> dhat_recorder(const RecordRequest& /*request*/) {
  require_valgrind();
  return std::make_unique<DhatRecorder>();
}

}  // namespace inlinegrind
