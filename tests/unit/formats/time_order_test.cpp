#include "formats/perf_data/file/time_order.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>

#include "unit/random.h"

namespace inlinegrind::time_order_test {

using Times = std::vector<uint64_t>;

Times times_up_to(uint64_t last) {
  Times times(last);
  std::iota(times.begin(), times.end(), 1);
  return times;
}

TEST_CASE("time order: buffers that are drained in rounds come out in order, a round behind") {
  for (uint64_t seed = 0; seed < 50; ++seed) {
    CAPTURE(seed);
    test::Random random(seed);
    Times delivered;
    TimeOrder order([&](const Record& record) { delivered.push_back(record.time); });
    std::vector<Times> cpus(random.between(1, 6));
    uint64_t now = 0;
    uint64_t start_of_last_round = 0;
    constexpr int kRounds = 20;
    for (int round = 1; round <= kRounds; ++round) {
      const uint64_t start = now;
      for (Times& buffer : cpus) {
        // The other CPUs go on while perf drains this one.
        for (uint64_t left = round < kRounds ? random.below(10) : 0; left > 0; --left)
          cpus[random.below(cpus.size())].push_back(++now);
        for (const uint64_t time : std::exchange(buffer, {}))
          order.push({.type = random.one_in(5) ? kRecordMmap : kRecordSample, .time = time});
      }
      order.end_round();
      REQUIRE(delivered.size() >= std::exchange(start_of_last_round, start));
    }
    order.finish();
    REQUIRE(delivered == times_up_to(now));
    REQUIRE(order.late() == 0);
  }
}

TEST_CASE("time order: without rounds nothing is lost, and a change out of place is counted") {
  int disordered = 0;
  for (uint64_t seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    test::Random random(seed);
    Times times = times_up_to(100);
    for (uint64_t left = random.below(4); left > 0; --left) {
      const size_t at = random.below(70);
      std::swap(times[at], times[at + random.below(30)]);
    }
    const auto is_change = [](uint64_t time) { return time % 7 == 0; };
    Times delivered;
    TimeOrder order([&](const Record& record) { delivered.push_back(record.time); });
    for (size_t index = 0; index < times.size(); ++index) {
      order.push(
          {.type = is_change(times[index]) ? kRecordMmap : kRecordSample, .time = times[index]});
      if (index % 10 == 9) order.release_older_half();
    }
    order.finish();

    bool misplaced = false;
    for (size_t second = 0; second < delivered.size(); ++second) {
      for (const uint64_t first : std::span(delivered).first(second))
        misplaced |= first > delivered[second] && is_change(first) != is_change(delivered[second]);
    }
    REQUIRE((order.late() > 0) == misplaced);
    disordered += misplaced ? 1 : 0;
    std::ranges::sort(delivered);
    REQUIRE(delivered == times_up_to(100));
  }
  CHECK(disordered > 20);
}

TEST_CASE("time order: changes that were read ahead come before the samples of their time") {
  std::vector<std::pair<uint32_t, uint64_t>> delivered;
  TimeOrder order([&](const Record& record) { delivered.emplace_back(record.type, record.time); });
  for (const uint64_t time : {20, 5}) order.push_early({.type = kRecordMmap, .time = time});
  for (const uint64_t time : {20, 10}) order.push({.type = kRecordSample, .time = time});
  order.finish();
  CHECK(delivered ==
        decltype(delivered){
            {kRecordMmap, 5}, {kRecordSample, 10}, {kRecordMmap, 20}, {kRecordSample, 20}});
}

}  // namespace inlinegrind::time_order_test
