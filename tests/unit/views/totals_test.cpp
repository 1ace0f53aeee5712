#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "model/profile_builder.h"
#include "views/function_totals.h"
#include "views/trees/cost_tree.h"

namespace inlinegrind::totals_test {

TEST_CASE("views: totals and trees equal sums made stack by stack, also of a comparison") {
  for (unsigned seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    Profile profile;
    const EventId after = profile.add_event({"cycles"});
    const EventId before = profile.add_event({.name = "cycles", .side = Side::kBaseline});
    StackBuilder stacks(profile);
    std::map<FunctionId, Cost> self;
    std::map<FunctionId, Cost> inclusive;
    for (int count = 0; count < 50; ++count) {
      std::vector<LocationId> frames(1 + random() % 8);
      std::set<FunctionId> on_stack;
      for (LocationId& frame : frames) {
        frame = profile.named_location(std::to_string(random() % 5));
        on_stack.insert(profile.innermost_function(frame));
      }
      const SampleId sample =
          profile.add_sample({stacks.intern(frames), profile.labels.intern({})});
      const auto now = static_cast<Cost>(random() % 100);
      const auto then = static_cast<Cost>(random() % 100);
      profile.add_cost(sample, after, now);
      profile.add_cost(sample, before, then);
      self[profile.innermost_function(frames.front())] += now - then;
      for (const FunctionId function : on_stack) inclusive[function] += now - then;
    }

    const Measure measure(profile, Weight::kPeriod);
    const std::vector<SampleId> samples = measure.samples_in(profile);
    const FunctionTotals totals = function_totals(profile, measure, samples);
    const auto by_leaf = samples_by_leaf(profile, samples);
    for (const FunctionId function : totals.ids()) {
      CHECK(totals[function].self == self[function]);
      CHECK(totals[function].inclusive == inclusive[function]);
      if (!by_leaf[function].empty())
        CHECK(
            caller_tree(profile, measure, by_leaf[function]).totals[CostTree::kCallee].inclusive ==
            self[function]);
    }
    CHECK(top_down_tree(profile, measure, samples).totals[FrameTree::kRoot].inclusive ==
          profile.total(after) - profile.total(before));
  }
}

}  // namespace inlinegrind::totals_test
