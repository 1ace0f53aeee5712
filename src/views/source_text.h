#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace inlinegrind {

/// The lines of a text file. They are read when asked for, so its size costs little memory.
class SourceText {
 public:
  /// Has no lines.
  SourceText() = default;
  /// Reads the file once. It has no lines if it is unreadable, or is not text.
  explicit SourceText(std::string path);

  const std::string& path() const { return path_; }
  uint64_t bytes() const { return bytes_; }
  uint64_t line_count() const { return line_count_; }
  /// The 16 bytes of the file's MD5 sum.
  const std::string& checksum() const { return checksum_; }

  /// The lines from `first` to `last`, which count from 1, as far as the file has them. They are
  /// cut to a length that can be shown, have their tabs expanded, and are safe for a terminal.
  std::vector<std::string> lines(uint64_t first, uint64_t last) const;

 private:
  /// Where a line starts.
  struct Mark {
    uint64_t line = 1;
    uint64_t offset = 0;
  };

  std::string path_;
  uint64_t bytes_ = 0;
  uint64_t line_count_ = 0;
  std::string checksum_;
  /// At most one for each block that was read.
  std::vector<Mark> marks_;
};

}  // namespace inlinegrind
