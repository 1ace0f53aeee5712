// Sorts the records of perf's per-CPU buffers by time, as they are read.
#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "base/limits.h"
#include "formats/perf_data/file/record_stream.h"

namespace inlinegrind {

/// Puts records in time order within bounded memory.
class TimeOrder {
 public:
  explicit TimeOrder(std::function<void(const Record&)> deliver) : deliver_(std::move(deliver)) {}

  void push(Record record);
  /// Takes a record that was put between perf's own, and so says nothing of how far those have
  /// come.
  void push_aside(Record record) {
    const uint64_t newest = newest_;
    push(std::move(record));
    newest_ = newest;
  }
  /// Takes a record that changes tasks and was read ahead of its turn. It must own its bytes, and
  /// is delivered at its time.
  void push_early(Record record) { early_.push_back(std::move(record)); }
  /// Round markers will come. A round holds all of perf's buffers, so it is given more room.
  void expect_rounds() { has_rounds_ = true; }
  void end_round();

  /// For --overwrite, whose records are in no useful order. They take no more room than perf's
  /// buffers did.
  void hold_everything() { holds_everything_ = true; }

  /// For a receiver that lets other threads read the records' bytes.
  void stop_prefetching() { prefetches_ = false; }

  bool is_full() const {
    if (holds_everything_) return bytes_ > kMostBytesHeld;
    return bytes_ > (has_rounds_ ? kMostBytesInRounds : kMostBytes);
  }
  /// Makes room where there are no round markers.
  void release_older_half();
  void finish() { release_until(~uint64_t{0}); }

  /// Records that came after a later one which they should have preceded.
  uint64_t late() const { return late_; }

 private:
  static constexpr size_t kMostBytes = unless_fuzzing<size_t>(8 << 20, 2 << 10);
  static constexpr size_t kMostBytesInRounds = size_t{256} << 20;
  static constexpr size_t kMostBytesHeld = size_t{1} << 30;

  void deliver(const Record& record);
  void release_until(uint64_t limit);

  std::function<void(const Record&)> deliver_;
  std::vector<Record> waiting_;
  std::vector<Record> early_;
  size_t next_early_ = 0;
  bool early_sorted_ = false;
  size_t bytes_ = 0;
  uint64_t newest_ = 0;
  uint64_t previous_round_ = 0;
  uint64_t delivered_ = 0;
  uint64_t delivered_change_ = 0;
  uint64_t late_ = 0;
  bool has_rounds_ = false;
  bool holds_everything_ = false;
  bool forced_ = false;
  bool prefetches_ = true;
};

}  // namespace inlinegrind
