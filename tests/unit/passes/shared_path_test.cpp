#include <doctest/doctest.h>

#include <algorithm>
#include <set>

#include "passes/repair/gap_filler.h"
#include "unit/random.h"

namespace test::shared_path {

using inlinegrind::PathEdge;
using inlinegrind::SharedStep;
using Path = std::vector<PathEdge>;

constexpr std::uint32_t kStart = 0;
constexpr std::uint32_t kGoal = 1;

// Every way from `node` to the goal that passes no node twice.
void list_paths(const Path& edges, std::uint32_t node, Path& path, std::vector<Path>& all) {
  if (node == kGoal) return all.push_back(path);
  for (const PathEdge& edge : edges) {
    if (edge.from != node || edge.to == node || std::ranges::count(path, edge.to, &PathEdge::from))
      continue;
    path.push_back(edge);
    list_paths(edges, edge.to, path, all);
    path.pop_back();
  }
}

std::optional<std::vector<SharedStep>> by_listing(const Path& edges) {
  std::vector<Path> all;
  Path scratch;
  list_paths(edges, kStart, scratch, all);
  if (all.empty()) return std::nullopt;
  std::vector<SharedStep> steps;
  for (const PathEdge& step : all.front()) {
    std::set<std::uint32_t> exits;
    std::size_t passing = 0;
    for (const Path& path : all) {
      const auto edge = std::ranges::find(path, step.from, &PathEdge::from);
      if (edge == path.end()) continue;
      ++passing;
      exits.insert(edge->exit);
    }
    if (step.from != kStart && passing == all.size())
      steps.push_back({step.from, exits.size() == 1 ? std::optional(step.exit) : std::nullopt});
  }
  return steps;
}

TEST_CASE("shared path: agrees with a listing of all paths") {
  std::size_t with_steps = 0;
  for (std::uint64_t seed = 0; seed < 2000; ++seed) {
    Random random(seed);
    const auto number = [&](std::uint64_t least, std::uint64_t most) {
      return static_cast<std::uint32_t>(random.between(least, most));
    };
    Path edges = {{kStart, 2}};
    for (std::uint32_t count = number(3, 12); count > 0; --count)
      edges.push_back({random.one_in(12) ? kStart : number(2, 6), number(kGoal, 6), number(0, 2)});
    const auto expected = by_listing(edges);
    with_steps += expected && expected->size() > 1;
    REQUIRE_MESSAGE((inlinegrind::shared_path(edges, kStart, kGoal) == expected), "seed ", seed);
  }
  CHECK(with_steps > 100);
}

}  // namespace test::shared_path
