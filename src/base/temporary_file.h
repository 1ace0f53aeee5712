#pragma once

#include <string>

#include "base/file_descriptor.h"

namespace inlinegrind {

/// A new file that is removed on destruction, and also when a signal ends the program.
class TemporaryFile {
 public:
  explicit TemporaryFile(const std::string& directory);
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile();

  /// $TMPDIR, or /tmp.
  static std::string default_directory();
  /// Installs the handlers that remove all temporary files on SIGINT, SIGTERM, SIGHUP and SIGQUIT.
  static void remove_on_signals();

  const std::string& path() const { return path_; }
  FileDescriptor take_descriptor() { return std::move(file_); }

 private:
  std::string path_;
  FileDescriptor file_;
};

}  // namespace inlinegrind
