#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "formats/perf_data/record.h"

namespace inlinegrind {

/// Puts records in time order within bounded memory. perf empties each CPU's buffer in turn, and
/// after each turn writes a round marker; no later record is older than the round before that one.
class TimeOrder {
 public:
  explicit TimeOrder(std::function<void(const Record&)> deliver) : deliver_(std::move(deliver)) {}

  void push(Record record) {
    const bool is_change = record.changes_tasks();
    if (forced_ && record.time < (is_change ? delivered_ : delivered_change_)) ++late_;
    newest_ = std::max(newest_, record.time);
    bytes_ += weight_of(record);
    waiting_.push_back(std::move(record));
  }

  /// A change that was read ahead. It is applied at its time, and keeps no block of records alive.
  void push_early(Record record) { early_.push_back(std::move(record)); }

  void end_round() {
    has_rounds_ = true;
    release_until(std::exchange(previous_round_, newest_));
  }

  bool is_full() const { return bytes_ > (has_rounds_ ? kMostBytesInRounds : kMostBytes); }

  /// Makes room where there are no round markers.
  void release_older_half() {
    forced_ = true;
    sort(waiting_);
    release_until(waiting_[waiting_.size() / 2].time);
  }

  void finish() { release_until(~uint64_t{0}); }

  /// Records that came after a later one which they should have preceded.
  uint64_t late() const { return late_; }

 private:
  static constexpr size_t kMostBytes = size_t{8} << 20;
  static constexpr size_t kMostBytesInRounds = size_t{256} << 20;

  static size_t weight_of(const Record& record) { return record.body.size() + sizeof(Record); }

  static void sort(std::vector<Record>& records) {
    const auto earlier = [](const Record& left, const Record& right) {
      return left.time < right.time;
    };
    if (!std::is_sorted(records.begin(), records.end(), earlier))
      std::stable_sort(records.begin(), records.end(), earlier);
  }

  void deliver(const Record& record) {
    (record.changes_tasks() ? delivered_change_ : delivered_) = record.time;
    deliver_(record);
  }

  void release_until(uint64_t limit) {
    sort(waiting_);
    if (!early_.empty() && !std::exchange(early_sorted_, true)) sort(early_);
    auto record = waiting_.begin();
    for (; record != waiting_.end() && record->time <= limit; ++record) {
      while (next_early_ < early_.size() && early_[next_early_].time <= record->time)
        deliver(early_[next_early_++]);
      bytes_ -= weight_of(*record);
      deliver(*record);
    }
    waiting_.erase(waiting_.begin(), record);
  }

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
  bool forced_ = false;
};

}  // namespace inlinegrind
