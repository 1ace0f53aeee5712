#include "passes/estimate_stacks.h"

#include <doctest/doctest.h>

#include <cmath>
#include <map>
#include <set>

#include "unit/random.h"

namespace inlinegrind::estimate_stacks_test {

/// Functions are letters, and a stack is written from its root.
struct Graph {
  std::map<char, Cost> self;
  std::map<std::pair<char, char>, Cost> calls;
};

std::map<std::string, Cost> estimate(const Graph& graph) {
  Profile profile;
  const EventId event = profile.add_event({"Ir"});
  const LabelsId labels = profile.labels.intern({.stackless = true});
  const auto location = [&](char letter) { return profile.named_location({&letter, 1}); };
  for (const auto& [function, cost] : graph.self) {
    profile.add_cost(profile.add_sample({profile.stacks.intern({{}, location(function)}), labels}),
                     event, cost);
  }
  for (const auto& [ends, cost] : graph.calls)
    profile.add_arc({location(ends.first), location(ends.second), labels}, 1, std::vector{cost});
  Diagnostics diagnostics;
  estimate_stacks(profile, diagnostics);
  REQUIRE(profile.shape() == Shape::kStacks);

  std::map<std::string, Cost> stacks;
  for (const SampleId sample : profile.samples().ids()) {
    std::string letters;
    for (StackId at = profile.samples()[sample].stack; at; at = profile.stacks[at].caller)
      letters.insert(0, profile.name_of(profile.innermost_function(profile.stacks[at].location)));
    stacks[letters] += profile.cost(sample, event);
  }
  return stacks;
}

// Where a function costs the same on each call, its callers do not matter, and the estimate has to
// be the truth.
TEST_CASE("estimated stacks: equal those of a program whose functions always do the same") {
  for (uint64_t seed = 0; seed < 50; ++seed) {
    CAPTURE(seed);
    test::Random random(seed);
    constexpr char kLast = 'f';
    std::map<char, Cost> cost_of_run;
    std::map<char, std::string> callees;
    for (char function = 'a'; function <= kLast; ++function) {
      cost_of_run[function] = static_cast<Cost>(random.between(500, 1000));
      for (uint64_t left = function < kLast ? random.between(1, 3) : 0; left > 0; --left)
        callees[function] += static_cast<char>(random.between(function + 1, kLast));
    }
    Graph graph;
    std::map<std::string, Cost> expected;
    for (std::vector<std::string> runs = {"a"}; !runs.empty();) {
      const std::string stack = runs.back();
      runs.pop_back();
      const Cost cost = cost_of_run[stack.back()];
      expected[stack] += cost;
      graph.self[stack.back()] += cost;
      for (size_t at = 1; at < stack.size(); ++at) graph.calls[{stack[at - 1], stack[at]}] += cost;
      for (const char callee : callees[stack.back()]) runs.push_back(stack + callee);
    }
    REQUIRE(estimate(graph) == expected);
  }
}

TEST_CASE("estimated stacks: in any graph, self costs stay exact and every step is a call") {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    test::Random random(seed);
    const auto letter = [&] { return static_cast<char>(random.between('a', 'h')); };
    const auto cost = [&] {
      return static_cast<Cost>(random.between(1, 1ULL << random.below(50)));
    };
    Graph graph;
    for (int count = 0; count < 8; ++count) graph.self[letter()] = cost();
    for (uint64_t left = random.below(30); left > 0; --left)
      graph.calls[{letter(), letter()}] = cost();

    std::map<char, Cost> self;
    for (const auto& [stack, share] : estimate(graph)) {
      self[stack.back()] += share;
      REQUIRE(share > 0);
      REQUIRE(std::set(stack.begin(), stack.end()).size() == stack.size());
      for (size_t at = 1; at < stack.size(); ++at)
        REQUIRE(graph.calls.contains({stack[at - 1], stack[at]}));
    }
    REQUIRE(self == graph.self);
  }
}

}  // namespace inlinegrind::estimate_stacks_test
