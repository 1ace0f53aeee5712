#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>
#include "base/io/handles.h"
#include "record/recorder.h"

namespace inlinegrind {

// When perf writes to its standard output, it sends the program's to standard error. So perf starts
// this program under another name, which gives the output back and then becomes the real one.

/// As long as a thread's name can be.
constexpr std::string_view kLauncherName = "inlinegrind-run";

class Launcher {
 public:
  /// Puts a link into `directory`, for as long as this object lives.
  explicit Launcher(const std::filesystem::path& directory);
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;
  ~Launcher();

  /// For a child of this process: runs `command` with this process's standard output.
  std::vector<std::string> wrap(std::vector<std::string> command) const;

 private:
  std::filesystem::path link_;
  FileDescriptor output_;
};

/// Returns at once unless this process was started by such a command.
void become_program_if_launcher(std::span<char*> argv);

/// Runs perf record: into a pipe if `setup` and perf's options allow that, and else into files.
std::unique_ptr<Recorder> record_with_perf(const RecordRequest& request, const RecorderSetup& setup,
                                           Diagnostics& diagnostics);

}  // namespace inlinegrind
