// A recording's length is not known until its end, so buckets start one nanosecond wide and double
// whenever the times outgrow them. Each starts at a multiple of its width, so two always make one,
// and the sums do not depend on the order of the samples. Entries are only appended; when their
// number has grown by half they are sorted, and those of one bucket, sample and event are summed.
// If that frees too little, buckets double too, which keeps the memory in proportion to the
// distinct stacks.
#include "model/timeline.h"

#include <algorithm>

namespace inlinegrind {
namespace {

using Entry = Timeline::Entry;

/// Buckets are widened to save memory only above this many entries, and not below kFewestBuckets.
constexpr size_t kAffordableEntries = 1 << 16;
constexpr uint64_t kFewestBuckets = 32;

auto key_of_entry(const Entry& entry) { return std::tie(entry.time, entry.sample, entry.event); }

}  // namespace

size_t Timeline::bucket_count() const {
  return bucket_nanos_ == 0 || entries_.empty() ? 0 : last_ / bucket_nanos_ + 1;
}

Cost Timeline::total(EventId event) const {
  Cost sum = 0;
  for (const Entry& entry : entries_) sum += entry.event == event ? entry.cost : 0;
  return sum;
}

void Timeline::add(const Entry& entry, uint64_t duration) {
  if (detail_ == TimeDetail::kEachSample) entries_.push_back(entry);
  if (detail_ != TimeDetail::kBuckets || entry.cost == 0) return;
  duration = std::clamp<uint64_t>(duration, 1, std::max<uint64_t>(~entry.time, 1));
  reach(entry.time, entry.time + (duration - 1));
  Cost given = 0;
  for (uint64_t passed = 0; passed < duration;) {
    const uint64_t time = entry.time + passed;
    passed += std::min(duration - passed, bucket_nanos_ - time % bucket_nanos_);
    const auto due = static_cast<Cost>(static_cast<__int128_t>(entry.cost) * passed / duration);
    if (due != given) entries_.push_back({time, entry.sample, entry.event, due - given});
    given = due;
  }
  if (entries_.size() >= room_) make_room();
}

void Timeline::reach(uint64_t from, uint64_t to) {
  first_ = std::min(first_, from);
  last_ = std::max(last_, to);
  while (buckets_spanned() - 1 >= kMostBuckets) bucket_nanos_ *= 2;
}

void Timeline::sum_buckets() {
  for (Entry& entry : entries_) entry.time = start_of_bucket(entry.time);
  std::sort(entries_.begin(), entries_.end(), [](const Entry& left, const Entry& right) {
    return key_of_entry(left) < key_of_entry(right);
  });
  size_t kept = 0;
  for (const Entry& entry : entries_) {
    if (kept > 0 && key_of_entry(entries_[kept - 1]) == key_of_entry(entry)) {
      entries_[kept - 1].cost += entry.cost;
    } else {
      entries_[kept++] = entry;
    }
  }
  entries_.resize(kept);
}

void Timeline::make_room() {
  sum_buckets();
  while (entries_.size() > kAffordableEntries && buckets_spanned() >= 2 * kFewestBuckets) {
    bucket_nanos_ *= 2;
    sum_buckets();
  }
  room_ = std::max(entries_.size() * 3 / 2, kAffordableEntries);
  // Growing would hold two copies for a moment, while pages that are never written cost nothing.
  entries_.reserve(std::max(room_, 2 * kAffordableEntries) + kMostBuckets);
}

void Timeline::close() {
  if (detail_ == TimeDetail::kEachSample) std::ranges::stable_sort(entries_, {}, &Entry::time);
  if (detail_ != TimeDetail::kBuckets || entries_.empty()) return;
  sum_buckets();
  const uint64_t origin = start_of_bucket(first_);
  for (Entry& entry : entries_) entry.time -= origin;
  first_ = 0;
  last_ -= origin;
}

void Timeline::merge(Timeline other) {
  if (other.entries_.empty()) return;
  if (entries_.empty()) {
    *this = std::move(other);
    return;
  }
  const auto added = entries_.insert(entries_.end(), other.entries_.begin(), other.entries_.end());
  if (detail_ == TimeDetail::kEachSample) {
    std::ranges::inplace_merge(entries_, added, {}, &Entry::time);
    return;
  }
  bucket_nanos_ = std::max(bucket_nanos_, other.bucket_nanos_);
  reach(other.first_, other.last_);
  make_room();
}

void Timeline::add_sums(const IdVector<EventId, EventId>& sum_of) {
  for (size_t index = entries_.size(); index-- > 0;) {
    Entry sum = entries_[index];
    sum.event = sum_of[sum.event];
    if (sum.event) entries_.push_back(sum);
  }
  sum_buckets();
}

void Timeline::renumber(const IdVector<SampleId, SampleId>& samples) {
  for (Entry& entry : entries_) entry.sample = samples[entry.sample];
  std::erase_if(entries_, [](const Entry& entry) { return !entry.sample; });
  if (detail_ == TimeDetail::kBuckets) sum_buckets();
}

void Timeline::renumber(const IdVector<EventId, EventId>& events) {
  for (Entry& entry : entries_) entry.event = events[entry.event];
  std::erase_if(entries_, [](const Entry& entry) { return !entry.event; });
}

}  // namespace inlinegrind
