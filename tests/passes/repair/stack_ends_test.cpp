#include "support/prelude.h"

namespace test::repair_stack_ends {

Folded record_frameless(Workspace& workspace, const std::string& scenario) {
  need_x86_64();
  compile(workspace, "gcc -O2 -g -fno-omit-frame-pointer -pthread", "frameless.c", "frameless");
  record(workspace, "-g ./frameless " + scenario);
  return to_folded(workspace, "");
}

TEST_CASE("repair: restores the caller that frame pointers skip") {
  for (const auto& [scenario, chain] : {std::pair("library", "main;fill"), {"main", "main"}}) {
    Workspace workspace;
    const Folded folded = record_frameless(workspace, scenario);
    INFO(folded.text());
    CHECK(folded.share(chain) > 0.8);
    CHECK(to_folded(workspace, "--no-repair").share(chain) < 0.2);
  }
}

TEST_CASE("repair: a chain that reaches its thread's entry is whole") {
  Workspace workspace;
  const Folded folded = record_frameless(workspace, "thread");
  INFO(folded.text());
  CHECK(folded.share("in_thread;fill") > 0.8);
  CHECK(folded.with("in_thread").inclusive("[truncated]") == 0);
}

TEST_CASE("repair: marks a chain of frame pointers that broke") {
  Workspace workspace;
  const Folded folded = record_frameless(workspace, "clobber");
  INFO(folded.text());
  REQUIRE(folded.inclusive("clobber") > 0);
  CHECK(folded.inclusive("frameless;[truncated];clobber") == folded.inclusive("clobber"));
  CHECK_FALSE(folded.with("fill").mentions("[truncated]"));
  CHECK_CONTAINS(workspace.inlinegrind("-f folded").err, "keeps no frame pointer");
  workspace.convert("-o out.xml");
  CHECK(to_folded(workspace, "out.xml").text() == folded.text());
  CHECK_FALSE(to_folded(workspace, "--no-repair").mentions("[truncated]"));
}

TEST_CASE("repair: a call graph beside broken chains is not taken for one") {
  Workspace workspace;
  const Folded alone = record_frameless(workspace, "clobber");
  workspace.convert("--no-binaries -o graph.cg");
  const Folded merged = to_folded(workspace, "perf.data graph.cg");
  INFO(merged.text());
  CHECK(merged.total() == 2 * alone.total());
  CHECK(merged.inclusive("[truncated]") == alone.inclusive("[truncated]"));
}

TEST_CASE("repair: a stack that is cut off above main is whole") {
  Workspace workspace;
  workspace.write("main.c", R"(
    __attribute__((noinline)) void burn(void) { for (volatile long n = 0; n < 20000000; ++n) {} }
    int main(void) { volatile char large[20000]; burn(); return large[0] = 0; })");
  workspace.must("gcc -O2 -g main.c -o demo");
  record(workspace, "--call-graph dwarf,8192 ./demo");
  const Folded folded = to_folded(workspace, "").with("burn");
  INFO(folded.text());
  REQUIRE(folded.total() > 0);
  CHECK(folded.self("main;burn") == folded.total());
  CHECK_FALSE(folded.mentions("[truncated]"));
  CHECK(to_folded(workspace, "--no-repair").inclusive("[truncated];main;burn") == folded.total());
}

TEST_CASE("repair: a fiber's stack is whole and starts at its entry") {
  Workspace workspace;
  // Static, for the entry's name.
  compile(workspace, "gcc -O2 -g -static -fno-omit-frame-pointer", "fiber.c", "fiber");
  for (const std::string call_graph : {"fp", "dwarf,2048"}) {
    record(workspace, "--call-graph " + call_graph + " ./fiber");
    const Folded folded = to_folded(workspace, "").with("crunch");
    INFO(call_graph, "\n", folded.text());
    REQUIRE(folded.total() > 0);
    CHECK(folded.with("fiber;__start_context").total() == folded.total());
    CHECK_FALSE(folded.mentions("main"));
  }
}

}  // namespace test::repair_stack_ends
