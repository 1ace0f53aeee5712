#include "base/containers/interner.h"

#include <doctest/doctest.h>

#include <map>

#include "base/containers/number_map.h"
#include "model/stack_tree.h"
#include "unit/random.h"

namespace inlinegrind::interner_test {

using TestId = Id<struct TestTag>;

/// Few hashes for many values, so that most collide.
struct Colliding {
  uint64_t number;
  uint64_t key() const { return number % 50; }
  bool operator==(const Colliding&) const = default;
};

TEST_CASE("interner: a value keeps the id of its first appearance, appended or interned") {
  test::Random random(1);
  Interner<TestId, Colliding> interner;
  std::vector<Colliding> values;
  std::map<uint64_t, size_t> first;
  for (int step = 0; step < 3000; ++step) {
    CAPTURE(step);
    const Colliding value{random.below(800)};
    const bool is_new = first.try_emplace(value.number, values.size()).second;
    if (random.one_in(5)) {
      REQUIRE(interner.append(value).index() == values.size());
      values.push_back(value);
      continue;
    }
    if (is_new) {
      REQUIRE_FALSE(interner.find(value));
      values.push_back(value);
    }
    REQUIRE(interner.intern(value).index() == first[value.number]);
    REQUIRE(interner.find(value).index() == first[value.number]);
  }
  CHECK(std::vector(interner.begin(), interner.end()) == values);
}

TEST_CASE("interner: a batch gets the ids of first appearance too") {
  test::Random random(1);
  Interner<TestId, Colliding> interner;
  std::map<uint64_t, size_t> first;
  std::vector<TestId> ids;
  for (int round = 0; round < 100; ++round) {
    std::vector<Colliding> batch(random.below(40));
    for (Colliding& value : batch) value = {random.below(800)};
    interner.intern_all(batch, ids);
    REQUIRE(ids.size() == batch.size());
    for (size_t at = 0; at < batch.size(); ++at)
      REQUIRE(ids[at].index() == first.try_emplace(batch[at].number, first.size()).first->second);
  }
}

TEST_CASE("number map: small and large numbers keep their values") {
  test::Random random(1);
  NumberMap<uint64_t> numbers;
  std::map<uint64_t, uint64_t> expected;
  for (uint64_t step = 1; step < 3000; ++step) {
    const uint64_t number = (uint64_t{1} << random.below(64)) - random.below(3);
    REQUIRE(std::exchange(numbers[number], step) == std::exchange(expected[number], step));
  }
}

TEST_CASE("interner: after replace, the old value is a new one") {
  Interner<TestId, int> interner;
  const TestId id = interner.intern(7);
  interner.replace(id, 8);
  CHECK(interner.intern(7) != id);
  CHECK(interner[id] == 8);
}

TEST_CASE("stack tree: numbers nodes as a map does") {
  test::Random random(1);
  StackTree tree;
  std::map<std::pair<StackId, LocationId>, size_t> numbers;
  StackId stack;
  for (int step = 0; step < 5000; ++step) {
    const StackNode node{random.one_in(4) ? StackId() : stack, LocationId(random.below(4))};
    const size_t expected =
        numbers.try_emplace({node.caller, node.location}, numbers.size()).first->second;
    stack = tree.intern(node);
    REQUIRE(stack.index() == expected);
    REQUIRE(tree[stack] == node);
  }
}

}  // namespace inlinegrind::interner_test
