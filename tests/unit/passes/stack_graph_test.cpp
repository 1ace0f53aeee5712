#include "views/graph/stack_graph.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <set>

#include "model/profile_builder.h"
#include "unit/random.h"
#include "unit/reachability.h"

namespace inlinegrind::stack_graph_test {

/// A letter for each function, the leaf first, and a cost.
using Stacks = std::vector<std::pair<std::string, Cost>>;
using Costs = std::map<std::string, Cost>;

/// What a viewer makes of the graph.
struct Viewed {
  Costs self;
  /// Of the functions themselves, without their stand-ins.
  Costs called;
  /// By "caller -> callee".
  Costs calls;
  bool has_cycle = false;
};

Viewed view(const Stacks& stacks) {
  Profile profile;
  const EventId event = profile.add_event({"cycles"});
  StackBuilder builder(profile);
  for (const auto& [letters, cost] : stacks) {
    std::vector<LocationId> frames;
    for (const char letter : letters) frames.push_back(profile.named_location({&letter, 1}));
    profile.add_cost(profile.add_sample({builder.intern(frames), profile.labels.intern({})}), event,
                     cost);
  }
  ProfilePart part;
  for (const SampleId sample : profile.samples().ids()) part.samples.push_back(sample);
  const CallGraph graph = graph_of_stacks(profile, part, FunctionNames(profile), {});

  Viewed viewed;
  std::vector<Edge> edges;
  for (const CallGraph::EntryId id : graph.entries.ids()) {
    const GraphEntry& entry = graph.entries[id];
    const Cost cost = graph.costs[id.index()][event.index()];
    if (entry.kind == EntryKind::kSelf) {
      viewed.self[graph.nodes[entry.node].name] += cost;
      continue;
    }
    const std::string& callee = graph.nodes[entry.target].name;
    if (callee.size() == 1) viewed.called[callee] += cost;
    viewed.calls[graph.nodes[entry.node].name + " -> " + callee] += cost;
    edges.push_back({entry.node.index(), entry.target.index()});
  }
  const auto reaches = reachability(graph.nodes.size(), edges);
  for (size_t node = 0; node < reaches.size(); ++node) viewed.has_cycle |= reaches[node][node];
  return viewed;
}

TEST_CASE("stand-ins: no cycle is left, and incoming calls add up to each inclusive cost") {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    test::Random random(seed);
    Stacks stacks(random.between(1, 12));
    Costs self;
    Costs inclusive;
    for (auto& [letters, cost] : stacks) {
      letters.resize(random.between(1, 8));
      for (char& letter : letters) letter = static_cast<char>(random.between('a', 'e'));
      cost = static_cast<Cost>(random.between(1, 4));  // Few values make many ties.
      self[{letters.front()}] += cost;
      for (const char letter : std::set(letters.begin(), letters.end()))
        inclusive[{letter}] += cost;
    }
    const Viewed viewed = view(stacks);
    REQUIRE_FALSE(viewed.has_cycle);
    REQUIRE(viewed.self == self);
    REQUIRE(viewed.called == inclusive);
    std::ranges::reverse(stacks);
    REQUIRE(view(stacks).calls == viewed.calls);
  }
}

TEST_CASE("stand-ins: of two functions that call each other, the lighter call is cut") {
  CHECK(view({{"ba", 2}, {"ab", 7}}).calls == Costs{{"[all] -> a", 2},
                                                    {"[all] -> b", 7},
                                                    {"b -> a", 7},
                                                    {"a -> b'2 (from a)", 2},
                                                    {"a'2 (calling b) -> b", 2}});
}

}  // namespace inlinegrind::stack_graph_test
