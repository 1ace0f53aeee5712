#include "support/prelude.h"
#include "support/sampled_code.h"

namespace test::cachegrind {

constexpr std::string_view kMain =
    "#include \"step.h\"\n"
    "int main(void) {\n"
    "  for (int i = 0; i < 100000; i++) step(i);\n"
    "}\n";

void run_cachegrind(Workspace& workspace) {
  need_tools({"valgrind"});
  workspace.write("step.h", "volatile int s;\nstatic void step(int x) { s = s * 31 + x; }\n");
  build_demo(workspace, "gcc -O2 -g", "demo.c", kMain);
  workspace.must(
      "valgrind -q --tool=cachegrind --cache-sim=no --cachegrind-out-file=cg.out ./demo");
}

TEST_CASE("cachegrind: the command's program gains its inlined functions") {
  Workspace workspace;
  run_cachegrind(workspace);
  const std::uint64_t in_header = to_number(trim(workspace.must(
      R"(awk '/^fl=/ { wanted = /step\.h$/ } wanted && /^[0-9]/ { sum += $2 } END { print sum }' cg.out)")));
  REQUIRE(in_header >= 100000);
  const Folded folded = to_folded(workspace, "cg.out");
  CHECK(folded.self("main;step") == in_header);
  CHECK(folded.total() == to_number(trim(workspace.must("sed -n 's/^summary: //p' cg.out"))));
  const Callgrind graph = to_callgrind(workspace, "cg.out");
  CHECK(graph.function("main").file == workspace.path("demo.c"));
}

TEST_CASE("cachegrind: a note says why there are no inlined functions") {
  Workspace workspace;
  run_cachegrind(workspace);
  build_demo(workspace, "gcc -O2 -g", "demo.c", "\n\n\n\n" + std::string(kMain));
  CHECK_CONTAINS(workspace.inlinegrind("-f folded cg.out").err, "./demo is another build");
  workspace.must("strip demo");
  CHECK_CONTAINS(workspace.inlinegrind("-f folded cg.out").err, "./demo has no debug information");
  workspace.must("rm demo");
  const Result result = workspace.inlinegrind("-f folded --strict cg.out");
  CHECK(result.status == 0);
  CHECK_CONTAINS(result.err, "./demo is not at hand");
}

}  // namespace test::cachegrind
