#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>

#include "base/io/byte_source.h"
#include "base/io/handles.h"

namespace inlinegrind {

/// A queue of bytes between the thread that drains a recorder's pipe and the thread that converts
/// them. The first must not block, or the recorder loses samples. So the bytes wait in memory up to
/// a limit, and then in an unnamed file. The writer blocks only when the disk is full too.
class Backlog final : public ByteSource {
 public:
  Backlog(size_t most_in_memory, std::string directory)
      : most_in_memory_(most_in_memory), directory_(std::move(directory)) {}

  void append(std::string_view bytes);
  /// The writer calls this when nothing more will come, and the reader when it wants nothing more.
  void close();
  bool is_closed() const;

  size_t read_some(char* buffer, size_t size) override;
  /// For the reader. Both wait for a second at most, and return false if that was not enough. The
  /// first waits until read_some() would not block. The second waits until the queue is closed, or
  /// is full so that the writer waits for a read.
  bool await_bytes();
  bool await_end_or_stall();

  /// Calls `fork` while the writer keeps still. The child has no writer, so its queue is closed.
  pid_t fork_closed(const std::function<pid_t()>& fork);

 private:
  bool spill(std::string_view bytes);
  size_t read_spilled(char* buffer, size_t size);
  bool has_spilled() const { return spilled_begin_ != spilled_end_; }
  bool is_readable() const { return closed_ || !pieces_.empty() || has_spilled(); }
  bool has_room() const { return !has_spilled() && in_memory_ < most_in_memory_; }

  size_t most_in_memory_;
  std::string directory_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  bool closed_ = false;
  bool stalled_ = false;

  /// All that is in memory is older than all that is in the file.
  std::deque<std::string> pieces_;
  size_t taken_from_first_ = 0;
  size_t in_memory_ = 0;
  FileDescriptor file_;
  off_t spilled_begin_ = 0;
  off_t spilled_end_ = 0;
};

}  // namespace inlinegrind
