#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <vector>

#include "replay/process/address_space.h"
#include "unit/random.h"

namespace test::unit_shared_range_map {

constexpr std::size_t kSize = 64;

// A map beside an array that has a value, or 0, for each key.
struct Mirrored {
  inlinegrind::SharedRangeMap<std::size_t, int> map;
  std::array<int, kSize> values{};

  [[nodiscard]] bool agrees(std::size_t begin, std::size_t end) const {
    std::vector<int> expected;
    for (std::size_t key = 0; key < kSize; ++key) {
      const int* found = map.find(key);
      if ((found != nullptr ? *found : 0) != values.at(key)) return false;
      const bool starts_piece =
          key == begin || (key > begin && values.at(key) != values.at(key - 1));
      if (key < end && starts_piece && found != nullptr) expected.push_back(*found);
    }
    std::vector<int> visited;
    map.for_each(begin, end, [&](int value) { visited.push_back(value); });
    return visited == expected;
  }
};

TEST_CASE("shared range map: a change shows in its own copy and in no other") {
  Random random(1);
  std::vector<Mirrored> copies(6);
  for (int step = 1; step <= 1500; ++step) {
    Mirrored& changed = copies[random.below(copies.size())];
    if (random.one_in(5)) changed = Mirrored(random.pick(copies));
    const std::size_t begin = random.below(kSize);
    const std::size_t end = std::min(kSize, begin + random.between(1, random.one_in(9) ? 40 : 6));
    const int value = random.one_in(5) ? 0 : step;
    value == 0 ? changed.map.erase(begin, end) : changed.map.assign(begin, end, value);
    std::fill(changed.values.begin() + begin, changed.values.begin() + end, value);
    const std::size_t first = random.below(kSize);
    const std::size_t last = random.between(first + 1, kSize);
    REQUIRE(
        std::ranges::all_of(copies, [&](const Mirrored& one) { return one.agrees(first, last); }));
  }
}

// Counts how often it is copied.
struct Counted {
  explicit Counted(int* copies) : copies_(copies) {}
  Counted(const Counted& other) : copies_(other.copies_) { ++*copies_; }
  Counted(Counted&&) = default;
  Counted& operator=(const Counted&) = delete;
  Counted& operator=(Counted&&) = delete;
  ~Counted() = default;

 private:
  int* copies_;
};

TEST_CASE("shared range map: changing a copy copies few of its ranges") {
  int copies = 0;
  inlinegrind::SharedRangeMap<std::size_t, Counted> parent;
  constexpr std::size_t kPage = 4096;
  for (std::size_t key = 0; key < 10000 * kPage; key += kPage)
    parent.assign(key, key + 1, Counted(&copies));
  CHECK(copies == 0);
  for (std::size_t key = 1; key < 10000 * kPage; key += 100 * kPage) {
    auto child = parent;
    child.assign(key, key + 1, Counted(&copies));
  }
  CHECK(copies < 100 * 50);  // A random tree of this size is about 18 deep.
}

}  // namespace test::unit_shared_range_map
