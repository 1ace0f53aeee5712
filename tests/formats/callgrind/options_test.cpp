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

TEST_CASE(
    "callgrind options: --mark-inlines, or --open, marks names, and reading drops the marks") {
  Workspace workspace;
  workspace.write("in", R"(<profile version="1"><sample_type type="samples" unit="count"/>
    <function id="1" name="main"/><function id="2" name="always"/><function id="3" name="both"/>
    <location id="1"><line function_id="3"/><line function_id="2"/><line function_id="1"/></location>
    <location id="2"><line function_id="3"/></location>
    <location id="3"><line function_id="1"/></location>
    <sample location_ids="1" values="3"/><sample location_ids="2 3" values="40"/></profile>)");
  workspace.must(workspace.with_tool("kcachegrind", "") +
                 "DISPLAY=:none inlinegrind in --open -o opened -o plain");
  workspace.convert("in --mark-inlines -o marked");
  for (const char* name : {"opened", "marked"}) {
    const Callgrind profile = parse_callgrind(workspace.read(name));
    CHECK(profile.function("[i] always").inclusive() == 3);
    CHECK(profile.function("[i*] both").inclusive() == 43);
    CHECK(profile.function("main").inclusive() == 43);
  }
  CHECK_LACKS(workspace.read("plain"), "[i");
  CHECK(to_folded(workspace, "marked").text() == "main;always;both 3\nmain;both 40\n");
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
