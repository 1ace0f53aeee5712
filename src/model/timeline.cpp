// A recording's length is not known until its end, so buckets start narrow and double whenever the
// times outgrow them. They are counted from an anchor, the first sample that is read, so two always
// make one. Entries are only appended; when their number has grown by half they are sorted, and
// those of one bucket, sample and event are summed. If that frees too little, buckets double too,
// which keeps the memory in proportion to the distinct stacks.
#include "model/timeline.h"

#include <algorithm>
#include <utility>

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

Timeline::Axis Timeline::axis() const {
  return {static_cast<int64_t>(anchor_delay_ - anchor_position_), from_, to_,
          widest_edge_ >= bucket_nanos_};
}

void Timeline::add(const Entry& entry, uint64_t duration) {
  if (detail_ == TimeDetail::kEachSample) entries_.push_back(entry);
  if (detail_ != TimeDetail::kBuckets || entry.cost == 0) return;
  if (duration == 0) first_instant_ = std::min(first_instant_, entry.time);
  if (!anchor_ && input_ != nullptr && !input_->sampled.empty()) set_anchor(input_->sampled.first);
  if (!anchor_ && duration == 0) set_anchor(entry.time);
  if (anchor_) return spread(entry, duration);
  early_.emplace_back(entry, duration);
  if (early_.size() == kAffordableEntries) set_anchor(early_.front().first.time);
}

void Timeline::set_anchor(uint64_t time) {
  anchor_ = time;
  for (const auto& [entry, duration] : std::exchange(early_, {})) spread(entry, duration);
}

/// Times that are more than a century from the anchor are taken to be that far.
uint64_t Timeline::position_of(uint64_t time) const {
  return time < *anchor_ ? kAnchorPosition - std::min(*anchor_ - time, kAnchorPosition)
                         : kAnchorPosition + std::min(time - *anchor_, kAnchorPosition);
}

void Timeline::spread(const Entry& timed, uint64_t duration) {
  const Entry entry{position_of(timed.time), timed.sample, timed.event, timed.cost};
  if (duration == 0 && timed.time != *anchor_ && entry.time % kNarrowestBucket == 0) {
    const uint64_t steps = entry.time / kNarrowestBucket;
    widest_edge_ = std::max(widest_edge_, kNarrowestBucket * (steps & (~steps + 1)));
  }
  duration = std::clamp<uint64_t>(duration, 1, kAnchorPosition);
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
  const InputTimes input = input_ != nullptr ? *std::exchange(input_, nullptr) : InputTimes();
  if (!early_.empty()) set_anchor(early_.front().first.time);
  if (detail_ != TimeDetail::kBuckets || entries_.empty()) return;

  const uint64_t origin =
      std::min(*anchor_, input.sampled.empty() ? first_instant_ : input.sampled.first);
  anchor_delay_ = kAnchorPosition - position_of(origin);
  if (!input.sampled.empty()) {
    // The axis covers the recording, also where the selected threads did nothing.
    const uint64_t from = std::max(input.sampled.first, input.wanted.first);
    const uint64_t to = std::min(input.sampled.last, input.wanted.last);
    if (from <= to) reach(position_of(from), position_of(to));
    const auto since_origin = [&](uint64_t time) {
      return static_cast<int64_t>(position_of(time) - position_of(origin));
    };
    if (input.wanted.first > origin) from_ = since_origin(input.wanted.first);
    if (input.wanted.last <= input.sampled.last || position_of(input.wanted.last) <= last_ + 1)
      to_ = since_origin(input.wanted.last);
  }
  sum_buckets();
  start_at_zero();
}

void Timeline::move_anchor_to(uint64_t position) {
  const uint64_t shift = position - std::exchange(anchor_position_, position);
  for (Entry& entry : entries_) entry.time += shift;
  first_ += shift;
  last_ += shift;
}

void Timeline::start_at_zero() { move_anchor_to(anchor_position_ - start_of_bucket(first_)); }

void Timeline::merge(Timeline other) {
  if (other.entries_.empty()) return;
  if (entries_.empty()) {
    *this = std::move(other);
    return;
  }
  if (detail_ == TimeDetail::kEachSample) {
    const auto added =
        entries_.insert(entries_.end(), other.entries_.begin(), other.entries_.end());
    std::ranges::inplace_merge(entries_, added, {}, &Entry::time);
    return;
  }
  // The first samples of both line up, to within a bucket if one had its samples out of order.
  for (Timeline* one : {this, &other}) {
    const uint64_t whole_buckets = one->start_of_bucket(one->anchor_delay_);
    one->move_anchor_to(kAnchorPosition + whole_buckets);
    one->anchor_position_ = kAnchorPosition;
    one->anchor_delay_ -= whole_buckets;
  }
  entries_.insert(entries_.end(), other.entries_.begin(), other.entries_.end());
  bucket_nanos_ = std::max(bucket_nanos_, other.bucket_nanos_);
  widest_edge_ = std::max(widest_edge_, other.widest_edge_);
  from_ = std::min(from_, other.from_);
  to_ = to_ && other.to_ ? std::max(to_, other.to_) : std::nullopt;
  reach(other.first_, other.last_);
  make_room();
  start_at_zero();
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
