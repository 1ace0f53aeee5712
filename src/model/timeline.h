#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/cost_table.h"
#include "model/entities.h"
#include "model/event_list.h"
#include "model/selection.h"

namespace inlinegrind {

enum class TimeDetail : uint8_t {
  kNone,
  /// Sums over equal spans of time. They count from each input's first sample, as --time does, so
  /// that runs or MPI ranks line up.
  kBuckets,
  /// Every sample, on its recording's own clock. Only this grows with the recording's length.
  kEachSample,
};

/// What is known of the times of the input that is being read, whichever samples are selected.
struct InputTimes {
  /// A reader calls this for each sample, before it asks whether that is selected.
  void add(std::optional<uint64_t> time) {
    if (!time || !is_real_time(*time)) return;
    sampled = {std::min(sampled.first, *time), std::max(sampled.last, *time)};
  }

  TimeRange sampled;
  /// What --time keeps.
  TimeRange wanted{0, ~uint64_t{0}};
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

  /// How the buckets lie on the axis of --time's "+" times. All is in nanoseconds from the first
  /// sample.
  struct Axis {
    /// Where the first bucket starts. A wait may have begun before the first sample.
    int64_t start = 0;
    /// The ends of what --time kept, where it cut something off.
    std::optional<int64_t> from;
    std::optional<int64_t> to;
    /// A sample lies just where a bucket starts, so a span that ends there has to end earlier.
    bool has_sample_on_edge = false;
  };

  static constexpr uint64_t kMostBuckets = 256;
  /// Six doublings make this a millisecond, so the edges of buckets are round times.
  static constexpr uint64_t kNarrowestBucket = 15'625;

  /// `input` has to last until close(). Without it, only the entries tell when an input began.
  explicit Timeline(TimeDetail detail = TimeDetail::kNone, const InputTimes* input = nullptr)
      : detail_(detail),
        input_(input),
        bucket_nanos_(detail == TimeDetail::kBuckets ? kNarrowestBucket : 0) {}

  TimeDetail detail() const { return detail_; }
  /// In time order. A bucket has at most one for each sample and event.
  std::span<const Entry> entries() const { return entries_; }
  /// The width of a bucket. It is 0 unless the detail is kBuckets.
  uint64_t bucket_nanos() const { return bucket_nanos_; }
  /// At most kMostBuckets. An entry is in the bucket `time / bucket_nanos()`.
  size_t bucket_count() const;
  Axis axis() const;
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

  /// Gives each of an event's entries the cost `change(entry)`, in time order. It drops those of 0.
  template <class Change>
  void change_costs(EventId event, Change change) {
    for (Entry& entry : entries_) {
      if (entry.event == event) entry.cost = change(entry);
    }
    std::erase_if(entries_, [&](const Entry& one) { return one.event == event && one.cost == 0; });
  }

  /// An entry whose new id is null is dropped.
  void renumber(const IdVector<SampleId, SampleId>& samples);
  void renumber(const IdVector<EventId, EventId>& events);

 private:
  /// The position of the anchor while entries are added. It is a multiple of every bucket's width.
  static constexpr uint64_t kAnchorPosition = kNarrowestBucket << 48;

  void set_anchor(uint64_t time);
  uint64_t position_of(uint64_t time) const;
  void spread(const Entry& timed, uint64_t duration);
  void move_anchor_to(uint64_t position);
  void start_at_zero();
  uint64_t start_of_bucket(uint64_t time) const { return time - time % bucket_nanos_; }
  uint64_t buckets_spanned() const { return last_ / bucket_nanos_ - first_ / bucket_nanos_ + 1; }
  void reach(uint64_t from, uint64_t to);
  void sum_buckets();
  void make_room();

  TimeDetail detail_;
  const InputTimes* input_;
  uint64_t bucket_nanos_;
  /// The time on the input's clock from which buckets are counted, and where it lies among them.
  std::optional<uint64_t> anchor_;
  uint64_t anchor_position_ = kAnchorPosition;
  /// The waits that came before the anchor was known, with their durations.
  std::vector<std::pair<Entry, uint64_t>> early_;
  /// The first sample's time, as far as the entries tell.
  uint64_t first_instant_ = ~uint64_t{0};
  /// The widest bucket at whose start some sample other than the first would lie.
  uint64_t widest_edge_ = 0;
  /// How long after the first sample the anchor is. Only samples out of order make it more than 0.
  uint64_t anchor_delay_ = 0;
  std::optional<int64_t> from_;
  std::optional<int64_t> to_;
  std::vector<Entry> entries_;
  uint64_t first_ = ~uint64_t{0};
  uint64_t last_ = 0;
  /// When there are this many entries, those of the same bucket, sample and event are summed.
  size_t room_ = 0;
};

}  // namespace inlinegrind
