#include <random>

#include "support/pprof.h"
#include "support/prelude.h"

namespace test::pprof_drop_frames {

TEST_CASE("pprof reader: drop_frames charges an allocator to its callers") {
  Workspace workspace;
  const std::string file = quoted_input("drop-frames.pb.gz");
  const Result result = workspace.inlinegrind("--strict -f folded " + file);
  CHECK(result.out == "main;index 300\nmain;load 700\n");
  CHECK_CONTAINS(result.err, "drop_frames");
}

// Random stacks of locations with up to three lines each.
std::string random_profile(std::uint32_t seed) {
  const Strings texts = {"",
                         "objects",
                         "count",
                         "new.*|.*operator\\(\\)",
                         "new_kept",
                         "main",
                         "load",
                         "index",
                         "new_block(int)",
                         "new_kept(int)",
                         "renew",
                         "Pool::operator()(int)",
                         "(anonymous namespace)::new_thing"};
  constexpr std::uint64_t kFirstName = 5;
  constexpr std::uint64_t kLocations = 20;
  std::mt19937 random(seed);
  Message profile;
  profile.message(1, Message().number(1, 1).number(2, 2)).number(7, 3).number(8, 4);
  for (std::uint64_t id = 0; id < texts.size(); ++id) {
    profile.bytes(6, texts[id]);
    if (id >= kFirstName) {
      profile.message(5, Message().number(1, id).number(2, id));
    }
  }
  for (std::uint64_t id = 1; id <= kLocations; ++id) {
    Message location = Message().number(1, id);
    for (auto count = 1 + random() % 3; count > 0; --count) {
      location.message(4, Message().number(1, kFirstName + random() % (texts.size() - kFirstName)));
    }
    profile.message(4, location);
  }
  for (int count = 0; count < 60; ++count) {
    std::vector<std::uint64_t> stack(1 + random() % 5);
    std::ranges::generate(stack, [&] { return 1 + random() % kLocations; });
    profile.message(2, Message().packed(1, stack).packed(2, {1 + random() % 100}));
  }
  return profile.str();
}

TEST_CASE("pprof reader: drop_frames and keep_frames leave what they leave in pprof") {
  Workspace workspace;
  for (std::uint32_t seed = 1; seed <= 3; ++seed) {
    workspace.write("in.pprof", random_profile(seed));
    const auto expected = go_pprof_top(workspace, "in.pprof");
    const Callgrind graph = to_callgrind(workspace, "in.pprof");
    REQUIRE(expected.size() > 3);
    for (const auto& row : expected) {
      INFO(seed, " ", row.first);
      CHECK(graph.function(row.first).self[0] == row.second.flat);
      CHECK(graph.function(row.first).inclusive() == row.second.cumulative);
    }
  }
}

}  // namespace test::pprof_drop_frames
