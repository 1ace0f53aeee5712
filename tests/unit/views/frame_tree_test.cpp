#include "views/trees/frame_tree.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "model/profile_builder.h"
#include "views/line_costs.h"
#include "views/profiled_command.h"

namespace inlinegrind::frame_tree_test {

/// Random recursive stacks with inlined frames, and what each was made of.
struct MadeProfile {
  explicit MadeProfile(unsigned seed) : random(seed) {
    StackBuilder builder(profile);
    for (int count = 0; count < 60; ++count) {
      std::vector<TreeFrame> frames;
      std::vector<LocationId> locations(random() % 6);
      for (LocationId& location : locations) location = add_location(frames);
      std::ranges::reverse(locations);
      const SampleId sample =
          profile.add_sample({builder.intern(locations), profile.labels.intern({})});
      profile.add_cost(sample, event, static_cast<Cost>(1 + random() % 100));
      stacks[sample] = frames;
    }
  }

  LocationId add_location(std::vector<TreeFrame>& frames) {
    Location location{.address = ElfAddress(random() % 2), .is_restored = random() % 8 == 0};
    for (unsigned depth = 1 + random() % 2; depth > 0; --depth) {
      const TreeFrame frame{profile.add_function({.name = name_among({"f", "g"})}),
                            name_among({"", "a.c", "b.c"}), static_cast<uint32_t>(random() % 3),
                            static_cast<bool>(location.frame), location.is_restored};
      location.frame =
          profile.frames.intern({frame.function, frame.file, frame.line, location.frame});
      frames.push_back(frame);
    }
    return profile.locations.intern(location);
  }

  StringId name_among(const std::vector<std::string>& names) {
    return profile.strings.intern(names[random() % names.size()]);
  }

  std::mt19937 random;
  Profile profile;
  EventId event = profile.add_event({"cycles"});
  /// Outermost first.
  std::map<SampleId, std::vector<TreeFrame>> stacks;
};

std::vector<TreeFrame> path_to(const SampleTree& tree, TreeNodeId node) {
  std::vector<TreeFrame> path;
  for (; node != FrameTree::kRoot; node = tree.nodes[node].parent)
    path.insert(path.begin(), tree.frame_of(node));
  return path;
}

void check_preorder(const SampleTree& tree) {
  std::set<std::pair<TreeNodeId, TreeFrameId>> edges;
  IdVector<TreeNodeId, uint32_t> sizes(tree.nodes.size());
  for (const TreeNodeId node : tree.nodes.ids()) {
    CHECK(edges.emplace(tree.nodes[node].parent, tree.nodes[node].frame).second);
    for (TreeNodeId above = node; above; above = tree.nodes[above].parent) {
      CHECK((above <= node && node < tree.nodes[above].end));
      ++sizes[above];
    }
  }
  for (const TreeNodeId node : tree.nodes.ids())
    CHECK(tree.nodes[node].end.index() - node.index() == sizes[node]);
}

TEST_CASE("views: costs by line and by file equal sums made stack by stack") {
  using Sums = std::map<std::pair<StringId, uint32_t>, std::pair<Cost, Cost>>;
  for (unsigned seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    const MadeProfile made(seed);
    Sums expected;
    for (const auto& [sample, frames] : made.stacks) {
      const Cost cost = made.profile.cost(sample, made.event);
      std::set<Sums::key_type> seen;
      for (const TreeFrame& frame : frames) {
        if (frame.file == kEmptyString) continue;
        for (const uint32_t line : std::set{0U, frame.line}) {
          auto& [self, inclusive] = expected[{frame.file, line}];
          if (&frame == &frames.back()) self += cost;
          if (seen.emplace(frame.file, line).second) inclusive += cost;
        }
      }
    }

    const Measure measure(made.profile, made.event);
    const auto files = line_costs(made.profile, measure, measure.samples_in(made.profile));
    Sums found;
    for (const FileCosts& file : files) {
      found[{file.file, 0}] = {file.whole.self, file.whole.inclusive};
      for (const auto& [line, costs] : file.lines)
        found[{file.file, line}] = {costs.self, costs.inclusive};
    }
    CHECK(found == expected);
    REQUIRE(files.size() == 2);
    CHECK(files[0].whole.self >= files[1].whole.self);
  }
}

TEST_CASE("views: the frame tree holds each stack once, in preorder") {
  for (unsigned seed = 0; seed < 10; ++seed) {
    CAPTURE(seed);
    const MadeProfile made(seed);
    const SampleTree tree = sample_tree(made.profile);
    check_preorder(tree);
    for (const auto& [sample, frames] : made.stacks)
      CHECK(path_to(tree, tree.leaves[sample]) == frames);
  }
}

TEST_CASE("views: pruning keeps the heaviest nodes, and moves the rest to their callers") {
  for (unsigned seed = 0; seed < 10; ++seed) {
    CAPTURE(seed);
    const MadeProfile made(seed);
    const auto cost_of = [&](SampleId sample) { return made.profile.cost(sample, made.event); };
    const auto sorted_sums = [&](const SampleTree& tree) {
      const auto sums = subtree_sums(tree, cost_of);
      return std::multiset<Cost, std::greater<>>(sums.begin(), sums.end());
    };
    SampleTree tree = sample_tree(made.profile);
    const auto all = sorted_sums(tree);
    const size_t most = 1 + 20 * seed;
    REQUIRE(most < tree.nodes.size());

    const std::vector<SampleId> moved = prune(tree, made.profile, most);
    check_preorder(tree);
    const auto kept = sorted_sums(tree);
    CHECK(kept.size() == most);
    CHECK(std::equal(kept.begin(), kept.end(), all.begin()));
    for (const auto& [sample, frames] : made.stacks) {
      const std::vector<TreeFrame> path = path_to(tree, tree.leaves[sample]);
      CHECK(std::ranges::mismatch(path, frames).in1 == path.end());
      CHECK((path != frames) == std::ranges::binary_search(moved, sample));
    }
  }
}

TEST_CASE("views: a title leaves out perf's part of the command") {
  Profile profile;
  profile.labels.intern({.thread = profile.strings.intern("a_rather_long_n")});
  const std::map<std::string, std::string> titles = {
      {"/usr/bin/perf record -g -- env app -- x", "env app -- x"},
      {"perf record -F 99 ./a_rather_long_name 3", "./a_rather_long_name 3"},
      {"perf record -g ./a_rather_long_name -- in", "./a_rather_long_name -- in"},
      {"perf record -o a_rather_long_name -- env x", "env x"},
      {"perf record -p 12", "perf record -p 12"},
      {"perfect -- x", "perfect -- x"}};
  for (const auto& [command, title] : titles) {
    profile.metadata.command = command;
    CHECK(std::string(profiled_command(profile)) == title);
  }
}

}  // namespace inlinegrind::frame_tree_test
