#include "record/backlog.h"

#include <algorithm>

#include "base/error.h"
#include "base/io/output.h"

namespace inlinegrind {

void Backlog::append(std::string_view bytes) {
  std::unique_lock lock(mutex_);
  if (closed_ || bytes.empty()) return;
  if (has_room() || !spill(bytes)) {
    stalled_ = !has_room();
    changed_.notify_all();
    changed_.wait(lock, [this] { return closed_ || has_room(); });
    stalled_ = false;
    pieces_.emplace_back(bytes);
    in_memory_ += bytes.size();
  }
  changed_.notify_all();
}

bool Backlog::spill(std::string_view bytes) {
  try {
    if (!file_) file_ = TemporaryFile(directory_).take_descriptor();
    ::lseek(file_.get(), spilled_end_, SEEK_SET);
    write_fully(file_.get(), bytes, directory_);
  } catch (const Error&) {
    return false;
  }
  spilled_end_ += static_cast<off_t>(bytes.size());
  return true;
}

void Backlog::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

bool Backlog::is_closed() const {
  const std::lock_guard lock(mutex_);
  return closed_;
}

size_t Backlog::read_some(char* buffer, size_t size) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return is_readable(); });
  if (stalled_) changed_.notify_all();
  if (pieces_.empty()) return has_spilled() ? read_spilled(buffer, size) : 0;
  const size_t count = pieces_.front().copy(buffer, size, taken_from_first_);
  taken_from_first_ += count;
  if (taken_from_first_ == pieces_.front().size()) {
    in_memory_ -= std::exchange(taken_from_first_, 0);
    pieces_.pop_front();
  }
  return count;
}

size_t Backlog::read_spilled(char* buffer, size_t size) {
  size = std::min(size, static_cast<size_t>(spilled_end_ - spilled_begin_));
  const ssize_t count = TEMP_FAILURE_RETRY(::pread(file_.get(), buffer, size, spilled_begin_));
  if (count <= 0) throw Error("cannot read a file in {}: {}", directory_, errno_text());
  spilled_begin_ += count;
  if (!has_spilled()) {
    file_ = {};
    spilled_begin_ = spilled_end_ = 0;
  }
  return static_cast<size_t>(count);
}

bool Backlog::await_bytes() {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, std::chrono::seconds(1), [this] { return is_readable(); });
}

bool Backlog::await_end_or_stall() {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, std::chrono::seconds(1),
                           [this] { return closed_ || (stalled_ && !has_room()); });
}

pid_t Backlog::fork_closed(const std::function<pid_t()>& fork) {
  const std::lock_guard lock(mutex_);
  const pid_t child = fork();
  if (child == 0) {
    closed_ = true;
    stalled_ = false;
  }
  return child;
}

}  // namespace inlinegrind
