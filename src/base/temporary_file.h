#pragma once

#include <string>

#include "base/file_descriptor.h"

namespace inlinegrind {

/// A new file that is removed on destruction, or by remove_all().
class TemporaryFile {
 public:
  explicit TemporaryFile(const std::string& directory);
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile();

  /// $TMPDIR, or /tmp.
  static std::string default_directory();
  /// For a program that is about to die. Safe in a signal handler.
  static void remove_all();

  const std::string& path() const { return path_; }
  FileDescriptor take_descriptor() { return std::move(file_); }

 private:
  std::string path_;
  FileDescriptor file_;
};

}  // namespace inlinegrind
