#include "base/containers/interner.h"

#include <doctest/doctest.h>

#include <map>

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
