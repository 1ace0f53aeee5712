#include "model/stack_walk.h"

#include <doctest/doctest.h>

#include <map>
#include <set>
#include <string>

#include "model/sample_batch.h"
#include "unit/random.h"

namespace inlinegrind::stack_walk_test {

using Path = std::vector<LocationId>;

/// Leaf first. Few locations, so that stacks share their callers.
Path random_stack(test::Random& random) {
  Path stack(random.below(7));
  for (LocationId& location : stack) location = LocationId(random.below(3));
  return stack;
}

/// From the root down.
Path path_of(const Profile& profile, SampleId sample) {
  Path path;
  for (StackId at = profile.samples()[sample].stack; at; at = profile.stacks[at].caller)
    path.insert(path.begin(), profile.stacks[at].location);
  return path;
}

struct Log {
  void expect(LocationId caller, LocationId callee) { expected.emplace_back(caller, callee); }
  void enter(LocationId location) {
    REQUIRE(entered < expected.size());
    CHECK(expected[entered++] == std::pair(path.back(), location));
    path.push_back(location);
    text += fmt::format("({}:", location.index());
  }
  void sample(SampleId sample) { text += fmt::format(" {}", sample.index()); }
  void leave() {
    path.pop_back();
    text += ')';
  }

  std::string text;
  Path path{1};
  std::vector<std::pair<LocationId, LocationId>> expected;
  size_t entered = 0;
};

// NOLINTNEXTLINE(misc-no-recursion)
std::string walked_by_recursion(const Profile& profile, const std::vector<SampleId>& samples,
                                size_t depth) {
  std::string text;
  std::map<LocationId, std::vector<SampleId>> below;
  Path order;
  for (const SampleId sample : samples) {
    const Path path = path_of(profile, sample);
    if (path.size() == depth) {
      text += fmt::format(" {}", sample.index());
      continue;
    }
    below[path[depth]].push_back(sample);
    std::erase(order, path[depth]);
    order.push_back(path[depth]);
  }
  for (const LocationId callee : order) {
    text += fmt::format("({}:{})", callee.index(),
                        walked_by_recursion(profile, below[callee], depth + 1));
  }
  return text;
}

TEST_CASE("stack walk: equals a recursion, for all samples and for a few") {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    test::Random random(seed);
    Profile profile;
    StackBuilder stacks(profile);
    for (uint64_t count = random.below(400); count > 0; --count)
      profile.add_sample({stacks.intern(random_stack(random)), LabelsId(random.below(2))});
    for (const uint64_t rarity : {1, 3, 60}) {
      std::vector<SampleId> samples = all_samples(profile);
      std::erase_if(samples, [&](SampleId) { return !random.one_in(rarity); });
      if (random.one_in(2)) std::ranges::reverse(samples);
      Log log;
      walk_stacks(profile, samples, log);
      CHECK(log.text == walked_by_recursion(profile, samples, 0));
    }
  }
}

TEST_CASE("stack walk: only the locations on a sample's stack are sampled") {
  test::Random random(1);
  Profile profile;
  StackBuilder stacks(profile);
  std::set<LocationId> expected;
  for (int count = 0; count < 60; ++count) {
    Path frames(random.below(4));
    for (LocationId& frame : frames)
      frame = profile.named_location(std::to_string(random.below(80)));
    const StackId stack = stacks.intern(frames);
    if (random.one_in(2)) continue;
    profile.add_sample({stack, LabelsId(0)});
    expected.insert(frames.begin(), frames.end());
  }
  const IdVector<LocationId, uint8_t> sampled = sampled_locations(profile);
  for (const LocationId id : profile.locations.ids())
    CHECK((sampled[id] != 0) == expected.contains(id));
}

TEST_CASE("sample batch: gives the ids and costs of adding each sample at once") {
  test::Random random(1);
  Profile direct;
  Profile batched;
  ProfileBuilder builder(batched);
  const EventId event = direct.add_event({"cycles"});
  StackBuilder stacks(direct);
  SampleBatch batch(builder, {builder.add_event({"cycles"})});
  for (int count = 0; count < 3000; ++count) {
    const Path frames = random_stack(random);
    const LabelsId labels(random.below(2));
    const auto cost = static_cast<Cost>(random.below(100));
    const SampleId sample = direct.add_sample({stacks.intern(frames), labels});
    direct.add_cost(sample, event, cost);
    batch.add(frames, labels, {&cost, 1});
    if (random.one_in(200)) REQUIRE(batch.flush() == sample);
  }
  batch.flush();
  CHECK(std::ranges::equal(direct.stacks, batched.stacks));
  REQUIRE(std::ranges::equal(direct.samples(), batched.samples()));
  for (const SampleId id : direct.samples().ids())
    CHECK(batched.cost(id, event) == direct.cost(id, event));
}

TEST_CASE("sample batch: an overflow is raised by the sample that causes it") {
  Profile profile;
  ProfileBuilder builder(profile);
  SampleBatch batch(builder, {builder.add_event({"cycles"})});
  const Cost quarter = Cost{1} << 61;
  for (int count = 0; count < 3; ++count) batch.add({}, LabelsId(0), {&quarter, 1});
  CHECK_THROWS_AS(batch.add({}, LabelsId(0), {&quarter, 1}), Error);
}

}  // namespace inlinegrind::stack_walk_test
