#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "base/io/handles.h"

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

/// Writes all of `bytes`, or throws an Error that starts with `name`.
void write_fully(int fd, std::string_view bytes, std::string_view name);

inline bool is_standard_output(std::string_view path) {
  return path == "-" || path == "/dev/stdout";
}

/// Where a chain of symbolic links leads, whether or not a file is there yet.
std::filesystem::path link_target(std::filesystem::path path);

/// A buffered result. A regular file appears only on commit(), whole, and until then an existing
/// file of that name is untouched. Standard output ("-"), pipes and devices are written directly.
class Output {
 public:
  explicit Output(const std::string& path);

  void write(std::string_view bytes) {
    buffer_.append(bytes);
    if (buffer_.size() >= kFlushBytes) flush();
  }

  template <class... Args>
  void print(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(fmt::appender(buffer_), format, std::forward<Args>(args)...);
    if (buffer_.size() >= kFlushBytes) flush();
  }

  /// The width in columns if this is a terminal, else 0.
  size_t terminal_width() const;

  /// From here on, nothing reaches the file: the caller takes it from held(), for a pager.
  void hold() { holds_ = true; }
  std::string_view held() const { return {buffer_.data(), buffer_.size()}; }

  /// Writes what is buffered and closes the file. It is the last step that can fail on a full disk.
  void close();
  void commit();
  /// Commits under another name in the same directory. Returns false if a file of that name exists.
  bool commit_as_new(const std::string& path);

 private:
  static constexpr size_t kFlushBytes = size_t{128} << 10;

  void flush();

  std::string name_;
  std::string target_;
  std::unique_ptr<TemporaryFile> staging_;
  FileDescriptor file_;
  fmt::memory_buffer buffer_;
  bool holds_ = false;
};

}  // namespace inlinegrind
