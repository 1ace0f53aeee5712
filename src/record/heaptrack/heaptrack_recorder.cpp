// The heaptrack command is a script that preloads a library, names a pipe for it to write to, and
// stores what comes. This does the first two steps itself. The script would stand between the
// supervisor and the program, print to the program's output, and open a viewer at the end.
#include "record/heaptrack/heaptrack_recorder.h"

#include <fcntl.h>

#include <cstdlib>
#include <filesystem>

#include "record/supervisor.h"

namespace inlinegrind {
namespace {

/// Empty if heaptrack is not installed. Distributions differ in where its library goes.
std::string find_heaptrack_library() {
  namespace fs = std::filesystem;
  const std::string script = find_program("heaptrack");
  if (script.empty()) return {};
  std::error_code ignored;
  const fs::path prefix = fs::canonical(script, ignored).parent_path().parent_path();
  for (const char* directory : {"lib", "lib64"}) {
    const fs::path library = prefix / directory / "heaptrack/libheaptrack_preload.so";
    if (fs::exists(library, ignored)) return library;
  }
  return {};
}

class HeaptrackRecorder final : public Recorder {
 public:
  explicit HeaptrackRecorder(std::string library) : library_(std::move(library)) {}

  bool writes_stream() const override { return true; }

  void record(Supervisor& supervisor) const override {
    const Pipe pipe;
    enlarge(pipe);
    const int data = pipe.reading_end.get();
    ::fcntl(data, F_SETFL, O_NONBLOCK);
    set_environment(pipe);
    const pid_t program = supervisor.launch(supervisor.request().command);
    supervisor.begin();

    std::vector<char> block(256 << 10);
    const auto pass_on = [&] {
      const ssize_t count = ::read(data, block.data(), block.size());
      if (count > 0) supervisor.stream().append(block.data(), count);
      return count > 0;
    };
    // A full pipe holds the program up, so nothing is lost while the reader is behind.
    const auto wait = [&] {
      if (supervisor.is_congested()) return supervisor.wait();
      supervisor.wait(~uint64_t{0}, {&data, 1});
      pass_on();
    };
    while (supervisor.goes_on()) wait();
    supervisor.end_program(wait);
    // The program outlives a conversion that was killed, and a closed pipe would kill it too.
    while (is_alive(program)) {
      supervisor.drop_further_records();
      wait();
    }
    while (pass_on()) {
    }
  }

 private:
  /// The library removes both variables again, so the program's children are left alone.
  void set_environment(const Pipe& pipe) const {
    const char* others = std::getenv("LD_PRELOAD");
    const std::string preload = others != nullptr ? library_ + ":" + others : library_;
    const std::string output = fmt::format("/proc/{}/fd/{}", ::getpid(), pipe.writing_end.get());
    ::setenv("LD_PRELOAD", preload.c_str(), 1);
    ::setenv("DUMP_HEAPTRACK_OUTPUT", output.c_str(), 1);
  }

  std::string library_;
};

}  // namespace

std::unique_ptr<Recorder> heaptrack_recorder(const RecordRequest& /*request*/) {
  std::string library = find_heaptrack_library();
  if (library.empty()) throw Unavailable("heaptrack is not installed", "install heaptrack");
  return std::make_unique<HeaptrackRecorder>(std::move(library));
}

}  // namespace inlinegrind
