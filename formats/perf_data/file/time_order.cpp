// A sample must be read under the mappings that held at its time, but each CPU has its own buffer,
// so the file is not in time order. Records wait here until no older one can follow. perf drains
// every buffer between two round markers, so at a marker we can release all records up to the
// newest time of the round before. Without markers nothing is certain. When the queue is full its
// older half is released, and any record that then proves to be too late is counted.
#include "formats/perf_data/file/time_order.h"

#include <algorithm>

namespace inlinegrind {
namespace {

size_t weight_of(const Record& record) { return record.body.size() + sizeof(Record); }

void sort_by_time(std::vector<Record>& records) {
  const auto earlier = [](const Record& left, const Record& right) {
    return left.time < right.time;
  };
  if (!std::is_sorted(records.begin(), records.end(), earlier))
    std::stable_sort(records.begin(), records.end(), earlier);
}

}  // namespace

void TimeOrder::push(Record record) {
  const bool is_change = record.changes_tasks();
  if (forced_ && record.time < (is_change ? delivered_ : delivered_change_)) ++late_;
  newest_ = std::max(newest_, record.time);
  bytes_ += weight_of(record);
  waiting_.push_back(std::move(record));
}

void TimeOrder::end_round() {
  if (holds_everything_) return;
  expect_rounds();
  release_until(std::exchange(previous_round_, newest_));
}

void TimeOrder::release_older_half() {
  forced_ = true;
  sort_by_time(waiting_);
  release_until(waiting_[waiting_.size() / 2].time);
}

void TimeOrder::deliver(const Record& record) {
  (record.changes_tasks() ? delivered_change_ : delivered_) = record.time;
  deliver_(record);
}

void TimeOrder::release_until(uint64_t limit) {
  sort_by_time(waiting_);
  if (!early_.empty() && !std::exchange(early_sorted_, true)) sort_by_time(early_);
  auto record = waiting_.begin();
  for (; record != waiting_.end() && record->time <= limit; ++record) {
    while (next_early_ < early_.size() && early_[next_early_].time <= record->time)
      deliver(early_[next_early_++]);
    // A record has left the cache while it waited for its turn.
    if (prefetches_ && record + 1 != waiting_.end()) record[1].prefetch();
    bytes_ -= weight_of(*record);
    deliver(*record);
  }
  waiting_.erase(waiting_.begin(), record);
}

}  // namespace inlinegrind
