#include "model/timeline.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <map>

#include "model/invariants.h"
#include "replay/stream/sample_stream.h"
#include "unit/random.h"

namespace inlinegrind::timeline_test {

using Entry = Timeline::Entry;
using Sums = std::map<std::pair<uint64_t, uint32_t>, Cost>;

constexpr EventId kEvent(0);

Sums sums_of(const Timeline& timeline) {
  Sums sums;
  for (const Entry& entry : timeline.entries())
    CHECK(sums.try_emplace({entry.time, entry.sample.index()}, entry.cost).second);
  return sums;
}

constexpr uint64_t kStep = Timeline::kNarrowestBucket;

/// The time of an entry's bucket, counted from the first sample.
int64_t since_first_sample(const Timeline& timeline, const Entry& entry) {
  return timeline.axis().start + static_cast<int64_t>(entry.time);
}

TEST_CASE("timeline: buckets hold the sums of their spans, in any order of samples") {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    test::Random random(seed);
    const uint64_t start = random.below(uint64_t{1} << 50);
    const uint64_t length = uint64_t{1} << random.between(23, 45);
    std::vector<Entry> entries(300);
    Timeline timeline(TimeDetail::kBuckets);
    for (Entry& entry : entries) {
      entry = {start + random.below(length), SampleId(random.below(3)), kEvent,
               static_cast<Cost>(random.between(1, 1000))};
      timeline.add(entry);
    }
    timeline.close();

    const uint64_t width = timeline.bucket_nanos();
    REQUIRE(std::has_single_bit(width / kStep));
    CHECK(timeline.bucket_count() <= Timeline::kMostBuckets);
    CHECK(timeline.bucket_count() >= Timeline::kMostBuckets / 2);
    const uint64_t first = std::ranges::min(entries, {}, &Entry::time).time;
    const auto lead = static_cast<uint64_t>(-timeline.axis().start);
    REQUIRE(lead < width);
    Sums expected;
    for (const Entry& entry : entries)
      expected[{(entry.time - first + lead) / width * width, entry.sample.index()}] += entry.cost;
    CHECK(sums_of(timeline) == expected);
  }
}

TEST_CASE("timeline: merged inputs count from their first samples, selected or not") {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    test::Random random(seed);
    Timeline all(TimeDetail::kBuckets);
    // Each entry has a sample of its own, which tells when it began.
    IdVector<SampleId, int64_t> began;
    for (int input = 0; input < 3; ++input) {
      const uint64_t first = (uint64_t{1} << 50) + random.below(uint64_t{1} << 50);
      const uint64_t length = uint64_t{1} << random.between(20, 40);
      InputTimes times;
      Timeline timeline(TimeDetail::kBuckets, &times);
      const uint64_t lead = random.below(length);
      timeline.add({first - lead, began.push(-static_cast<int64_t>(lead)), kEvent, 1}, 1);
      times.add(first);
      for (int index = 0; index < 50; ++index) {
        const uint64_t offset = random.below(length);
        times.add(first + offset);
        timeline.add({first + offset, began.push(static_cast<int64_t>(offset)), kEvent, 1});
      }
      timeline.close();
      all.merge(std::move(timeline));
    }
    const auto width = static_cast<int64_t>(all.bucket_nanos());
    CHECK(all.axis().start % width == 0);
    REQUIRE(all.entries().size() == began.size());
    for (const Entry& entry : all.entries()) {
      const int64_t into_bucket = began[entry.sample] - since_first_sample(all, entry);
      CHECK((into_bucket >= 0 && into_bucket < width));
    }
  }
}

TEST_CASE("timeline: a cost that lasted is spread evenly, and none of it is lost") {
  Timeline timeline(TimeDetail::kBuckets);
  timeline.add({4096, SampleId(0), kEvent, 2565}, 1024 * kStep);
  timeline.close();
  CHECK(timeline.bucket_nanos() == 4 * kStep);
  REQUIRE(timeline.entries().size() == 256);
  CHECK(timeline.total(kEvent) == 2565);
  for (const Entry& entry : timeline.entries()) CHECK((entry.cost == 10 || entry.cost == 11));
}

TEST_CASE("timeline: times at the ends of the clock do not overflow") {
  for (const uint64_t first : {uint64_t{0}, ~uint64_t{0}}) {
    Timeline timeline(TimeDetail::kBuckets);
    timeline.add({first, SampleId(0), kEvent, 1});
    timeline.add({~first, SampleId(0), kEvent, 2}, ~uint64_t{0});
    timeline.close();
    CHECK(timeline.bucket_count() >= Timeline::kMostBuckets / 2);
    CHECK(timeline.bucket_count() <= Timeline::kMostBuckets);
    CHECK(timeline.total(kEvent) == 3);
  }
}

/// Reads inputs whose samples, of period 10, alternate between the functions "even" and "odd".
/// Times are in steps of the narrowest bucket.
struct TimedProfile {
  TimedProfile() {
    profile.keep_time(TimeDetail::kBuckets);
    profile.keep_time(TimeDetail::kEachSample);
  }
  void read(const std::vector<uint64_t>& times, Side side = Side::kCurrent) {
    Aggregator ledger(profile);
    const Charge charge{profile.add_sampled_event("cycles", side), 10};
    const LabelsId labels = profile.labels.intern({});
    for (size_t index = 0; index < times.size(); ++index) {
      const LocationId leaf = profile.named_location(index % 2 == 0 ? "even" : "odd");
      ledger.add({labels, times[index] * kStep, {&leaf, 1}, {&charge, 1}});
    }
    ledger.finish();
  }
  std::vector<uint64_t> times_of(TimeDetail detail) const {
    InvariantCheck().after_pass(profile, InvariantCheck::Totals::kMayChange);
    std::vector<uint64_t> times;
    for (const Entry& entry : profile.timeline(detail).entries()) {
      if (entry.event == kEvent) times.push_back(entry.time / kStep);
    }
    return times;
  }

  Profile profile;
};

TEST_CASE_FIXTURE(TimedProfile, "timeline: inputs share buckets from 0, and keep their clocks") {
  read({1000, 1020});
  read({1010, 1015});
  read({5}, Side::kBaseline);
  CHECK(times_of(TimeDetail::kBuckets) == std::vector<uint64_t>{0, 5, 20});
  CHECK(times_of(TimeDetail::kEachSample) == std::vector<uint64_t>{1000, 1010, 1015, 1020});
}

TEST_CASE_FIXTURE(TimedProfile, "timeline: it follows samples and events that move or go") {
  read({100, 101, 102, 103});
  const StackId odd = profile.samples()[SampleId(1)].stack;
  profile.rewrite_samples([&](const Sample& sample, CostRow) {
    return sample.stack == odd ? std::optional(sample) : std::nullopt;
  });
  profile.select_events({profile.events().find("cycles_samples")});
  CHECK(times_of(TimeDetail::kBuckets) == std::vector<uint64_t>{1, 3});
  CHECK(times_of(TimeDetail::kEachSample) == std::vector<uint64_t>{101, 103});
  CHECK(profile.timeline(TimeDetail::kBuckets).total(kEvent) == 2);
}

TEST_CASE_FIXTURE(TimedProfile, "inputs: equal stacks of two inputs stay two samples") {
  for (const char* name : {"rank0", "rank1"}) {
    read({1});
    profile.end_input(name);
  }
  REQUIRE(profile.samples().size() == 2);
  const LabelsId second = profile.samples()[SampleId(1)].labels;
  CHECK(profile.inputs()[profile.labels[second].input] == "rank1");
}

}  // namespace inlinegrind::timeline_test
