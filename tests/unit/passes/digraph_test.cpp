#include "base/containers/digraph.h"

#include <doctest/doctest.h>

#include <algorithm>

#include "unit/random.h"
#include "unit/reachability.h"

namespace inlinegrind::digraph_test {

constexpr uint32_t kVertices = 10;

std::vector<Edge> random_edges(uint64_t seed) {
  test::Random random(seed);
  std::vector<Edge> edges(random.below(3 * kVertices));
  for (Edge& edge : edges) {
    edge.from = static_cast<uint32_t>(random.below(kVertices));
    edge.to = static_cast<uint32_t>(random.below(kVertices));
  }
  return edges;
}

TEST_CASE("digraph: components and order agree with the transitive closure") {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    const std::vector<Edge> edges = random_edges(seed);
    const auto reaches = reachability(kVertices, edges);
    const Digraph graph(kVertices, edges);
    const std::vector<uint32_t> component = graph.components();
    const std::vector<uint32_t> order = graph.reverse_postorder();
    REQUIRE(order.size() == kVertices);
    for (uint32_t one = 0; one < kVertices; ++one) {
      REQUIRE(std::ranges::count(order, one) == 1);
      for (uint32_t other = 0; other < one; ++other)
        REQUIRE((component[one] == component[other]) ==
                (reaches[one][other] && reaches[other][one]));
    }
    for (const auto [from, to] : edges) {
      if (!reaches[to][from])
        REQUIRE(std::ranges::find(order, from) < std::ranges::find(order, to));
    }
  }
}

TEST_CASE("digraph: an edge closes a cycle exactly if those taken before it lead back") {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    const std::vector<Edge> edges = random_edges(seed);
    std::vector<Edge> taken;
    std::vector<bool> expected;
    for (const Edge& edge : edges) {
      expected.push_back(edge.from == edge.to ||
                         reachability(kVertices, taken)[edge.to][edge.from]);
      if (!expected.back()) taken.push_back(edge);
    }
    REQUIRE(cycle_closers(kVertices, edges) == expected);
  }
}

TEST_CASE("digraph: a ring too long for recursion loses only its last edge") {
  constexpr uint32_t kLength = 100000;
  std::vector<Edge> edges(kLength);
  for (uint32_t vertex = 0; vertex < kLength; ++vertex)
    edges[vertex] = {vertex, (vertex + 1) % kLength};
  const std::vector<bool> closes = cycle_closers(kLength, edges);
  CHECK(std::count(closes.begin(), closes.end(), true) == 1);
  CHECK(closes.back());
}

}  // namespace inlinegrind::digraph_test
