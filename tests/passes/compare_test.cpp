#include "support/chain_program.h"
#include "support/pprof.h"
#include "support/prelude.h"
#include "support/script_text.h"
#include "support/viewers.h"

namespace test::passes_compare {

void write_profiles(Workspace& workspace) {
  workspace.write("old", script_text(parse_folded("demo;main;gone 10\ndemo;main;kept 90\n")));
  workspace.write("new", script_text(parse_folded("demo;main;added 250\ndemo;main;kept 50\n")));
}

TEST_CASE("compare: folded output has two columns that flamegraph.pl reads") {
  Workspace workspace;
  write_profiles(workspace);
  workspace.convert("--base old new -o diff.folded");
  CHECK(workspace.read("diff.folded") ==
        "demo;main;added 0 250\ndemo;main;gone 10 0\ndemo;main;kept 90 50\n");
  CHECK_CONTAINS(flame_graph(workspace, "diff.folded"), "added (250 samples, 83.33%; +83.33%)");
}

TEST_CASE("compare: --normalize scales the base to the same total") {
  Workspace workspace;
  write_profiles(workspace);
  CHECK(workspace.convert("-f folded --normalize --base old new") ==
        "demo;main;added 0 250\ndemo;main;gone 30 0\ndemo;main;kept 270 50\n");
  CHECK(workspace.inlinegrind("-f folded --normalize new").status == 2);

  workspace.write("thirds", "a 1\nb 1\nc 1\n");
  workspace.write("hundred", "a 100\n");
  const Callgrind rounded = to_callgrind(workspace, "--normalize --base thirds hundred");
  CHECK(rounded.total(0) == 100);
  CHECK(rounded.total(1) == 100);
}

TEST_CASE("compare: callgrind has an event for before and one for after") {
  Workspace workspace;
  write_profiles(workspace);
  workspace.convert("--base old new -o diff.cg");
  const Callgrind diff = parse_callgrind(workspace.read("diff.cg"));
  const std::size_t before = diff.column("cycles_before");
  const std::size_t after = diff.column("cycles_after");
  CHECK(diff.function("kept").self[before] == 90);
  CHECK(diff.function("kept").self[after] == 50);
  CHECK(diff.function("main").inclusive(before) == 100);
  CHECK(diff.function("main").inclusive(after) == 300);
  check_kcachegrind_loads(workspace, "diff.cg");
}

TEST_CASE("compare: pprof and XML have signed values") {
  Workspace workspace;
  write_profiles(workspace);
  workspace.convert("--base old new -o diff.pprof -o diff.xml");
  const std::map<std::string, std::int64_t> expected = {
      {"added", 250}, {"gone", -10}, {"kept", -40}};
  const auto top = go_pprof_top(workspace, "diff.pprof");
  for (const auto& [name, change] : expected) {
    CHECK(top.at(name).flat == change);
  }
  check_matches_schema(workspace, "diff.xml");
  for (const XmlProfile& diff :
       {parse_xml(workspace.read("diff.xml")), to_xml(workspace, "diff.pprof")}) {
    std::map<std::string, std::int64_t> changes;
    for (const XmlProfile::Sample& sample : diff.samples) {
      changes[diff.frames(sample).back().name] += sample.values[diff.column("cycles")];
    }
    CHECK(changes == expected);
  }
}

TEST_CASE("compare: functions of different builds are matched") {
  Workspace workspace;
  construct_chain_recording(workspace, build_chain(workspace, "g++ -O1 -g -no-pie"));
  workspace.convert("-o old.pprof");
  construct_chain_recording(workspace, build_chain(workspace));
  CHECK(workspace.convert("-f folded --base old.pprof") == "chain;" + kChain + " 1 1\n");
  const Callgrind diff = to_callgrind(workspace, "--base old.pprof");
  CHECK(diff.function("geo::spin<long>").self[diff.column("cycles_before")] == 1);
  CHECK(diff.function("geo::spin<long>").self[diff.column("cycles_after")] == 1);
}

TEST_CASE("compare: callgrind files are compared, and filters apply to both sides") {
  Workspace workspace;
  workspace.write("old.cg", "events: Ir\nfl=a.c\nfn=f\n1 7\n");
  workspace.write("new.cg", "events: Ir\nfl=a.c\nfn=f\n2 9\n");
  CHECK(workspace.convert("-f folded --base old.cg new.cg") == "f 7 9\n");
  const Callgrind diff = to_callgrind(workspace, "--base old.cg new.cg");
  CHECK(diff.function("f").self[diff.column("Ir_before")] == 7);

  write_profiles(workspace);
  CHECK(workspace.convert("-f folded --focus kept --base old new") == "demo;main;kept 90 50\n");
  CHECK_CONTAINS(workspace.inlinegrind("--base absent new").err, "error: absent: cannot open");
}

}  // namespace test::passes_compare
