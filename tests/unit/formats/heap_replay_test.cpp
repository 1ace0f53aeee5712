#include "formats/heaptrack/heap_replay.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>

#include "unit/random.h"

namespace inlinegrind::heap_replay_test {

TEST_CASE("heap replay: each site's share of the peak equals a copy taken at every new peak") {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    INFO(seed);
    test::Random random(seed);
    HeapReplay replay;
    std::vector<Cost> live;
    std::vector<Cost> at_peak;
    std::vector<std::pair<HeapReplay::SiteId, Cost>> blocks;
    const auto sum = [](const std::vector<Cost>& costs) {
      return std::accumulate(costs.begin(), costs.end(), Cost{0});
    };
    for (uint64_t step = 0; step < 200; ++step) {
      if (live.empty() || random.one_in(20)) {
        replay.add_site();
        live.push_back(0);
        at_peak.push_back(0);
      }
      if (random.one_in(9)) replay.tick(step);
      if (!blocks.empty() && random.one_in(2)) {
        std::swap(blocks[random.below(blocks.size())], blocks.back());
        REQUIRE(replay.release(blocks.back().first, blocks.back().second, false));
        live[blocks.back().first.index()] -= blocks.back().second;
        blocks.pop_back();
        continue;
      }
      const auto [site, size] =
          blocks.emplace_back(random.below(live.size()), static_cast<Cost>(random.below(5)));
      replay.allocate(site, size);
      live[site.index()] += size;
      if (sum(live) > sum(at_peak)) at_peak = live;
    }
    for (size_t index = 0; index < live.size(); ++index) {
      const HeapCosts costs = replay.costs_of(HeapReplay::SiteId(index));
      CHECK(costs[HeapEvent::kPeakSpace] == at_peak[index]);
      CHECK(costs[HeapEvent::kInuseSpace] == live[index]);
    }
    const HeapCurve curve = replay.take_curve();
    CHECK(std::ranges::max(curve.points(), {}, &HeapCurve::Point::bytes).bytes == sum(at_peak));
    CHECK(curve.points().back().bytes == sum(live));
  }
}

TEST_CASE("heap curve: it stays small, and keeps a brief peak and the end") {
  for (const uint64_t longest_step : {1, 2, 1000}) {
    test::Random random(longest_step);
    HeapCurve curve;
    HeapCurve::Point point;
    HeapCurve::Point peak;
    for (int step = 0; step < 20'000; ++step) {
      point = {point.time + random.below(longest_step), static_cast<Cost>(random.below(1000))};
      if (step == 777) peak = point = {point.time, 5000};
      curve.add(point);
      REQUIRE(curve.points().size() < HeapCurve::kMostPoints);
    }
    const HeapCurve::Point highest = std::ranges::max(curve.points(), {}, &HeapCurve::Point::bytes);
    CHECK(highest.time == peak.time);
    CHECK(highest.bytes == peak.bytes);
    CHECK(curve.points().back().bytes == point.bytes);
    CHECK(std::ranges::is_sorted(curve.points(), {}, &HeapCurve::Point::time));
  }
}

}  // namespace inlinegrind::heap_replay_test
