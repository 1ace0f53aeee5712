#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/io/byte_source.h"
#include "base/io/handles.h"
#include "base/text/text.h"

namespace inlinegrind {

class WorkerPool;

/// A file or standard input, with compression and any byte-order mark removed.
/// Its errors do not name the file: the caller does.
class Input {
 public:
  /// "-" is standard input. The bytes taken from the file are added to `progress`, if given.
  explicit Input(const std::string& path, std::atomic<uint64_t>* progress = nullptr,
                 std::string name = {});
  /// Takes the bytes of `source` as they are.
  Input(std::unique_ptr<ByteSource> source, std::string name);
  Input(Input&& other) noexcept;
  Input& operator=(Input&& other) noexcept;
  ~Input();

  const std::string& path() const { return path_; }
  /// What messages call this input; by default its path.
  const std::string& name() const { return name_.empty() ? path_ : name_; }
  std::atomic<uint64_t>* progress() const { return progress_; }
  /// Nanoseconds since the epoch, or 0 for a pipe.
  int64_t modified() const { return modified_; }

  /// The next `size` bytes, or all that remain, without consuming them.
  std::string_view peek(size_t size);
  /// Fills the buffer unless the input ends first.
  size_t read(char* buffer, size_t size);
  std::string read_all();
  /// Why decompression stopped early, if it did.
  std::string damage() const;

  /// Allows the calls below, by copying a pipe or a compressed file to an unnamed temporary file.
  /// Call it before reading.
  void make_seekable();
  uint64_t size() const { return size_; }
  /// Up to `count` bytes: fewer where the file ends.
  std::string read_at(uint64_t offset, uint64_t count) const;
  /// The bytes from `begin` to `end`, independent of other reads. Must not outlive the input or
  /// the pool.
  std::unique_ptr<ByteWindow> section(uint64_t begin, uint64_t end, WorkerPool& pool) const;

  /// The bytes not yet read, for a decoder that takes over. Must not outlive the input.
  std::unique_ptr<ByteWindow> rest();

 private:
  class Lookahead;

  std::string path_;
  std::string name_;
  std::atomic<uint64_t>* progress_ = nullptr;
  FileDescriptor file_;
  std::unique_ptr<Lookahead> stream_;
  std::string spool_damage_;
  bool seekable_ = false;
  uint64_t size_ = 0;
  int64_t modified_ = 0;
};

/// Reads a pipe. The descriptor must outlive the source.
std::unique_ptr<ByteSource> source_of(int descriptor);

/// Opens only a regular file: a profile may name any path, and merely opening a device or a FIFO
/// can block or have effects. The result is false for anything else.
FileDescriptor open_regular_file(const std::string& path);

/// The whole of a regular file, decompressed; empty if it cannot be read.
std::string file_contents(const std::string& path);

/// Cuts an input into blocks of whole lines.
class LineBlocks {
 public:
  explicit LineBlocks(Input& input) : input_(input) {}

  /// The next block, held in `buffer`; empty at the end. Only the last may lack its final newline.
  /// Throws Error for a line over kMaxLineBytes, and for text whose lines end in CR alone.
  std::string_view next(std::vector<char>& buffer);

 private:
  Input& input_;
  std::string partial_line_;
  bool is_first_ = true;
};

/// Calls `visit(line, number, has_newline)` for each line, and puts the line's number in front of
/// any Error.
template <class Visit>
void for_each_line(Input& input, Visit visit) {
  LineBlocks blocks(input);
  std::vector<char> buffer;
  uint64_t number = 1;
  try {
    for (std::string_view block; !(block = blocks.next(buffer)).empty();) {
      const bool ends_in_newline = block.back() == '\n';
      for (; !block.empty(); ++number) {
        const std::string_view line = take_line(block);
        visit(line, number, ends_in_newline || !block.empty());
      }
    }
  } catch (Error& error) {
    error.add_place(fmt::format("line {}", number));
    throw;
  }
}

}  // namespace inlinegrind
