#include "base/containers/range_map.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <vector>

#include "unit/random.h"

namespace inlinegrind::range_map_test {

TEST_CASE("range map: agrees with an array that holds a value for each key") {
  constexpr int kKeys = 40;
  constexpr int kUnmapped = 0;
  const auto is_mapped = [](int value) { return value != kUnmapped; };
  test::Random random(1);
  RangeMap<int, int> map;
  std::vector<int> array(kKeys, kUnmapped);
  const auto random_range = [&] {
    const int begin = static_cast<int>(random.below(kKeys));
    return std::pair(begin, static_cast<int>(random.between(begin + 1, kKeys)));
  };

  for (int step = 1; step <= 1000; ++step) {
    CAPTURE(step);
    const auto [begin, end] = random_range();
    const bool overlaps = std::any_of(array.begin() + begin, array.begin() + end, is_mapped);
    const int value = random.one_in(3) ? kUnmapped : step;
    REQUIRE((is_mapped(value) ? map.assign(begin, end, value) : map.erase(begin, end)) == overlaps);
    std::fill(array.begin() + begin, array.begin() + end, value);

    std::vector<int> found(kKeys, kUnmapped);
    for (int key = 0; key < kKeys; ++key) {
      if (const int* held = map.find(key)) found[key] = *held;
    }
    REQUIRE(found == array);
    REQUIRE(map.empty() == std::none_of(array.begin(), array.end(), is_mapped));

    const auto [from, to] = random_range();
    std::vector<int> runs(array.begin() + from, array.begin() + to);
    runs.erase(std::unique(runs.begin(), runs.end()), runs.end());
    std::erase(runs, kUnmapped);
    std::vector<int> visited;
    map.for_each(from, to, [&](int held) { visited.push_back(held); });
    REQUIRE(visited == runs);
  }
}

TEST_CASE("range map: an empty or reversed range replaces nothing") {
  RangeMap<int, char> map;
  map.assign(0, 10, 'a');
  CHECK_FALSE(map.assign(5, 5, 'b'));
  CHECK_FALSE(map.assign(7, 3, 'c'));
  std::vector<char> visited;
  map.for_each(0, 10, [&](char held) { visited.push_back(held); });
  CHECK(visited == std::vector{'a'});
}

}  // namespace inlinegrind::range_map_test
