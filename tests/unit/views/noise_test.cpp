#include "views/compare/noise.h"

#include <doctest/doctest.h>

#include <random>

#include "views/compare/regressions.h"

namespace inlinegrind::noise_test {

// Draws 2,000 samples a side from 40 functions, of which the first has 30% before it is slowed.
std::vector<Regression> compare_draws(unsigned seed, double slowdown, FunctionId& first) {
  std::mt19937 random(seed);
  Profile profile;
  const Measure measure(profile.add_event({"samples"}),
                        profile.add_event({.name = "samples", .side = Side::kBaseline}));
  const LabelsId labels = profile.labels.intern({});
  std::vector<SampleId> samples;
  for (int function = 0; function < 40; ++function) {
    const LocationId leaf = profile.named_location(std::to_string(function));
    samples.push_back(profile.add_sample({profile.stacks.intern({{}, leaf}), labels}));
    if (function == 0) first = profile.innermost_function(leaf);
  }
  for (const EventId event : {measure.before, measure.after}) {
    std::vector<double> weights(samples.size(), 0.7 / 39);
    weights[0] = 0.3 * (event == measure.after ? slowdown : 1);
    std::discrete_distribution<size_t> draw(weights.begin(), weights.end());
    for (int count = 0; count < 2000; ++count) profile.add_cost(samples[draw(random)], event, 1);
  }
  const RunScale scale(profile, {.current = {{}}, .baseline = {{}}}, true);
  return find_regressions(profile, measure, Noise(profile, measure, scale), 0);
}

// Draws the totals of so many runs a side, which differ by 5% for reasons other than sampling.
TotalChange compare_runs(unsigned seed, size_t current_runs, size_t base_runs) {
  std::mt19937 random(seed);
  Profile profile;
  const Measure measure(profile.add_event({"samples"}),
                        profile.add_event({.name = "samples", .side = Side::kBaseline}));
  const StackId stack = profile.stacks.intern({{}, profile.named_location("f")});
  const Runs runs{std::vector<Run>(current_runs), std::vector<Run>(base_runs)};
  for (const EventId event : {measure.after, measure.before}) {
    const Side side = profile.events()[event].side;
    std::normal_distribution<double> total(1, 0.05);
    for (size_t run = 0; run < runs.of(side).size(); ++run) {
      const Sample sample{stack, profile.labels.intern({})};
      profile.add_cost(profile.add_sample(sample), event, std::llround(1e6 * total(random)));
      if (runs.of(side).size() > 1) mark_run(profile, run);
    }
  }
  return Noise(profile, measure, RunScale(profile, runs, false)).total();
}

TEST_CASE(
    "noise: an unchanged program is within the uncertainty 98 times in 100, for few runs or many") {
  constexpr unsigned kTrials = 600;
  for (const auto& [current_runs, base_runs] : {std::pair(1, 3), {5, 5}, {15, 15}}) {
    int misses = 0;
    for (unsigned seed = 0; seed < kTrials; ++seed) {
      const TotalChange total = compare_runs(seed, current_runs, base_runs);
      misses += total.is_within_noise() ? 0 : 1;
    }
    // 12 are expected, with a standard deviation of 3.4.
    CHECK(misses >= 2);
    CHECK(misses <= 25);
  }
}

TEST_CASE("noise: chance seldom fails a comparison, and a function a third slower mostly does") {
  int false_alarms = 0;
  int found = 0;
  for (unsigned seed = 0; seed < 50; ++seed) {
    FunctionId first;
    false_alarms += compare_draws(seed, 1, first).empty() ? 0 : 1;
    const std::vector<Regression> blamed = compare_draws(seed, 4.0 / 3, first);
    found += !blamed.empty() && blamed[0].function == first ? 1 : 0;
  }
  CHECK(false_alarms <= 2);
  CHECK(found >= 43);
}

}  // namespace inlinegrind::noise_test
