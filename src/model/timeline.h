#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/cost_table.h"
#include "model/entities.h"
#include "model/event_list.h"

namespace inlinegrind {

enum class TimeDetail : uint8_t {
  kNone,
  /// Sums over equal spans of time. Each input starts at 0, so that runs or MPI ranks line up.
  kBuckets,
  /// Every sample, on its recording's own clock. Only this grows with the recording's length.
  kEachSample,
};

/// When the costs occurred. Samples without a time, and those of a baseline, are left out.
class Timeline {
 public:
  /// A recorded sample adds one entry for its period and, right after it, one for its count.
  struct Entry {
    /// In nanoseconds: the sample's time, or the start of its bucket.
    uint64_t time = 0;
    SampleId sample;
    EventId event;
    Cost cost = 0;
  };

  static constexpr uint64_t kMostBuckets = 256;

  explicit Timeline(TimeDetail detail = TimeDetail::kNone)
      : detail_(detail), bucket_nanos_(detail == TimeDetail::kBuckets ? 1 : 0) {}

  TimeDetail detail() const { return detail_; }
  /// In time order. A bucket has at most one for each sample and event.
  std::span<const Entry> entries() const { return entries_; }
  /// The width of a bucket, which is a power of two. It is 0 unless the detail is kBuckets.
  uint64_t bucket_nanos() const { return bucket_nanos_; }
  /// At most kMostBuckets. An entry is in the bucket `time / bucket_nanos()`.
  size_t bucket_count() const;
  /// Less than the profile's total if some inputs have no times.
  Cost total(EventId event) const;

  /// Takes entries in any order, until close(). A cost with a duration is spread over its buckets.
  void add(const Entry& entry, uint64_t duration = 0);
  /// Ends one input's timeline.
  void close();
  /// Adds another input's closed timeline of the same detail.
  void merge(Timeline other);

  /// Adds each event's buckets to those of the event `sum_of[event]`, unless that is null.
  void add_sums(const IdVector<EventId, EventId>& sum_of);

  /// An entry whose new id is null is dropped.
  void renumber(const IdVector<SampleId, SampleId>& samples);
  void renumber(const IdVector<EventId, EventId>& events);

 private:
  uint64_t start_of_bucket(uint64_t time) const { return time & ~(bucket_nanos_ - 1); }
  uint64_t buckets_spanned() const { return last_ / bucket_nanos_ - first_ / bucket_nanos_ + 1; }
  void reach(uint64_t from, uint64_t to);
  void sum_buckets();
  void make_room();

  TimeDetail detail_;
  uint64_t bucket_nanos_;
  std::vector<Entry> entries_;
  uint64_t first_ = ~uint64_t{0};
  uint64_t last_ = 0;
  /// When there are this many entries, those of the same bucket, sample and event are summed.
  size_t room_ = 0;
};

}  // namespace inlinegrind
