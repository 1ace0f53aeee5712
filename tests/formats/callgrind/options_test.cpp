#include "support/chain_program.h"
#include "support/prelude.h"
#include "support/script_text.h"
#include "support/viewers.h"

namespace test::callgrind_options {

TEST_CASE("callgrind options: --separate-threads writes a part for each thread") {
  Workspace workspace;
  workspace.write("in.txt",
                  "pool 10/11 1.0: 3 cycles:\n\t10 work (/opt/demo)\n\n"
                  "pool 10/12 2.0: 40 cycles:\n\t10 work (/opt/demo)\n\n"
                  "pool 10/11 3.0: 500 cycles:\n\t20 rest (/opt/demo)\n\n");
  CHECK(to_callgrind(workspace, "in.txt").parts == 1);
  workspace.convert("--separate-threads in.txt -o out.cg");
  const Callgrind profile = parse_callgrind(workspace.read("out.cg"));
  CHECK(profile.parts == 2);
  CHECK(profile.function("work").self[0] == 43);
  CHECK(workspace.must("grep -E '^(thread|summary):' out.cg | cut -d' ' -f2 | xargs") ==
        "11 503 12 40\n");
  check_kcachegrind_loads(workspace, "out.cg");
  CHECK(to_callgrind(workspace, "out.cg").total() == 543);
}

TEST_CASE("callgrind options: --separate-callers names functions as Valgrind does") {
  Workspace workspace;
  workspace.write("in.txt", script_text(parse_folded("demo;main;a;shared;leaf 3\n"
                                                     "demo;main;b;shared;leaf 40\n")));
  const Callgrind one = to_callgrind(workspace, "--separate-callers 1 in.txt");
  CHECK(one.function("shared'a").inclusive() == 3);
  CHECK(one.function("shared'b").inclusive() == 40);
  CHECK(one.function("leaf'shared").self[0] == 43);
  const Callgrind two = to_callgrind(workspace, "--separate-callers 2 in.txt");
  CHECK(two.function("leaf'shared'a").self[0] == 3);
  CHECK(two.function("leaf'shared'b").self[0] == 40);
  CHECK(workspace.inlinegrind("--separate-callers -1 in.txt").status == 2);
}

TEST_CASE("callgrind options: separated callers keep random stacks acyclic and whole") {
  Workspace workspace;
  const Folded stacks = random_stacks(5, 6, 200, 12);
  workspace.write("in.txt", script_text(stacks));
  const Callgrind profile = to_callgrind(workspace, "--separate-callers 2 in.txt");
  CHECK(profile.is_acyclic());
  CHECK(profile.total() == stacks.total());
}

TEST_CASE("callgrind options: --source-map replaces whole leading directories") {
  Workspace workspace;
  construct_chain_recording(workspace, build_chain(workspace));
  const std::string built_in = workspace.dir();
  const auto file_with = [&](const std::string& options) {
    return to_callgrind(workspace, options).function("geo::work").file;
  };
  CHECK(file_with("--source-map " + built_in + "=/moved") == "/moved/chain.cpp");
  CHECK(file_with("--source-map /other=/x --source-map " + built_in + "/=/moved/") ==
        "/moved/chain.cpp");
  CHECK(file_with("--source-map " + built_in.substr(0, built_in.size() - 1) + "=/moved") ==
        workspace.path("chain.cpp"));
  CHECK(workspace.inlinegrind("--source-map no-equals-sign").status == 2);

  workspace.write("in.cg", "events: Ir\nfl=/old/a.c\nfn=f\n1 1\nfi=/old/b.h\n2 1\n");
  CHECK_LACKS(workspace.convert("--source-map /old=/new in.cg -o -"), "/old");
}

}  // namespace test::callgrind_options
