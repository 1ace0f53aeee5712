#include "support/prelude.h"

namespace test::replay_joining {

std::size_t walks_in(const std::string& stack) {
  return std::ranges::count(split(stack, ';'), "walk");
}

TEST_CASE("joining: stacks cut to 8 kB become those that 64 kB copies give") {
  Workspace workspace;
  compile(workspace, "gcc -O1 -g -fwrapv", "deep.c", "deep");
  record(workspace, "-m 64M --call-graph dwarf,65528 -o large.data ./deep");
  workspace.must(quote(test_build_dir() / "cut-stack-copies") + " 8192 large.data perf.data");
  const Folded truth = to_folded(workspace, "--weight samples --no-repair large.data").with("walk");
  const Folded recorded = to_folded(workspace, "--weight samples --no-repair").with("walk");
  const Folded joined = to_folded(workspace, "--weight samples").with("walk");
  REQUIRE(truth.share("main") > 0.95);
  // The copy reaches main from all 21 levels of the shallow phase, and 35 of the deep one's 151.
  check_share(recorded, "main", (200 * 21 + 250 * 35) / (200 * 21 + 250 * 151.0));
  CHECK(joined.total() == truth.total());
  CHECK(joined.share("main") > 0.85);

  const std::uint64_t unknown = truth.inclusive("[truncated]");
  for (const auto& [stack, count] : joined.with("main").stacks) {
    INFO(stack);
    CHECK(count <= (truth.stacks.contains(stack) ? truth.stacks.at(stack) : 0) + unknown);
    if (contains(stack, "shallow_phase")) CHECK(walks_in(stack) <= 21);
  }
}

}  // namespace test::replay_joining
