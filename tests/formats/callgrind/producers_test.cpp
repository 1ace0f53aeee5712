#include <set>

#include "support/chain_program.h"
#include "support/pprof.h"
#include "support/prelude.h"
#include "support/script_text.h"

// Callgrind files of other producers than Valgrind, ourselves included.
namespace test::callgrind_producers {

TEST_CASE("callgrind reader: a name that is never defined costs a warning and no self cost") {
  Workspace workspace;
  for (const std::string name : {"name-used-before-defined", "undefined-callee"}) {
    const Result result = workspace.inlinegrind("-o - " + quoted_input(name + ".callgrind"));
    CHECK_CONTAINS(result.err, "never defines");
    CHECK(parse_callgrind(result.out).total() == 100);
  }
  CHECK(to_callgrind(workspace, quoted_input("name-used-before-defined.callgrind"))
            .calls("main", "helper")
            .at(0)
            .costs[0] == 90);

  workspace.write("in.cg", "events: Ir\nfl=(4)\nfn=(8)\n1 5\nfn=(9)\n2 60\nfn=(8)\n3 700\n");
  const Result result = workspace.inlinegrind("-f folded in.cg");
  CHECK(result.out == "[unnamed function 8] 705\n[unnamed function 9] 60\n");
  CHECK_CONTAINS(result.err, "line 5: fn=(9)");
}

TEST_CASE("callgrind reader: a name may be defined after its first use") {
  Workspace workspace;
  const std::string text =
      "events: Ir\nfl=(1) a.c\nfn=(1) main\n1 5\ncob=(2)\ncfi=(2)\ncfn=(2)\ncalls=3 7\n2 60\n\n"
      "ob=(2) /opt/lib.so\nfl=(2) b.c\nfn=(2) late\n7 60\nfn=(2) renamed\n8 1\n";
  workspace.write("in.cg", text);
  const Callgrind graph = to_callgrind(workspace, "--strict in.cg");
  CHECK(graph.functions.size() == 3);
  CHECK(graph.function("late").times_called == 3);
  CHECK(graph.function("late").object == "/opt/lib.so");
  workspace.write("bad.cg", text + "9 many\n");
  CHECK_CONTAINS(workspace.inlinegrind("-o - bad.cg").err, "line 17");
}

TEST_CASE("callgrind reader: the runs that Xdebug appends add up without a warning") {
  Workspace workspace;
  workspace.must(fmt::format("cat {0} {0} | sed 's/$/\\r/' >twice",
                             quoted_input("xdebug-appended.callgrind")));
  const Callgrind once =
      to_callgrind(workspace, "--strict " + quoted_input("xdebug-appended.callgrind"));
  CHECK(once.function("first").self[0] == 50);
  CHECK(once.function("second").self[0] == 50);
  CHECK(to_callgrind(workspace, "--strict twice").total() == 240);
}

TEST_CASE("callgrind reader: pprof's export has its inlined functions already") {
  need_tools({"go"});
  Workspace workspace;
  workspace.must(fmt::format("cp {} demo.go && go build demo.go && ./demo",
                             quote(test_program("pprof_callgrind.go"))));
  go_pprof(workspace, "-sample_index=samples -callgrind -output go.cg demo cpu.pprof");
  const Result result = workspace.inlinegrind("--strict -o - go.cg");
  CHECK_LACKS(result.err, "warning");
  CHECK(parse_callgrind(result.out).function("main.stir").self[0] ==
        go_pprof_top(workspace, "-sample_index=samples cpu.pprof").at("main.stir").flat);
}

TEST_CASE("callgrind reader: a call of pprof's finds its callee in another object") {
  Workspace workspace;
  workspace.write("in.cg",
                  "positions: instr line\nevents: cpu(ms)\n\nob=(1) app\nfl=(1) a.go\nfn=(1) main\n"
                  "0x1000 3 10\ncfl=(2) b.c\ncfn=(2) hash\ncalls=0 0x7000 8\n* * 90\n\n"
                  "ob=(2) libb.so\nfl=(2)\nfn=(2)\n0x7000 8 90\n");
  CHECK(workspace.convert("-f folded in.cg") == "main 10\nmain;hash 90\n");
}

TEST_CASE("callgrind reader: our own stand-ins and root are on no estimated stack") {
  Workspace workspace;
  workspace.convert("-o given.cg " + quoted_input("recursion.folded"));
  const Folded given = to_folded(workspace, "given.cg");
  CHECK(given.inclusive("demo") == 105);
  CHECK(given.self("g") == 90);
  CHECK(given.self("f") == 10);
  CHECK(given.self("leaf") == 5);
  CHECK_FALSE(given.mentions("'"));
  CHECK_FALSE(given.mentions("[all]"));

  for (std::uint32_t seed = 1; seed <= 5; ++seed) {
    const Folded stacks = random_stacks(seed, 6, 40, 8);
    workspace.write("in.txt", script_text(stacks));
    workspace.convert("in.txt -o out.cg");
    const Folded estimated = to_folded(workspace, "out.cg");
    INFO(estimated.text());
    CHECK(estimated.inclusive("demo") == stacks.total());
    CHECK_FALSE(estimated.mentions("'"));
    for (const std::string function : {"f0", "f1", "f2", "f3", "f4", "f5"}) {
      CHECK(estimated.self(function) == stacks.self(function));
    }
  }
}

Strings remarks_on_inlining(const std::string& text) {
  Strings remarks = lines(text);
  std::erase_if(remarks,
                [](const std::string& line) { return !line.starts_with("desc: Inlining"); });
  return remarks;
}

TEST_CASE("callgrind reader: inlining that we left unresolved is resolved on reading") {
  Workspace workspace;
  construct_chain_recording(workspace, build_chain(workspace));
  workspace.convert("--no-inline -o plain.cg");
  workspace.must("grep -v '^#module' plain.cg >without-ids.cg");
  for (const std::string file : {"plain.cg", "without-ids.cg"}) {
    CHECK(workspace.convert("--strict -f folded " + file) == "chain;" + kChain + " 1\n");
    const Strings remarks = remarks_on_inlining(workspace.convert("-o - " + file));
    REQUIRE(remarks.size() == 1);
    CHECK_CONTAINS(remarks[0], "Inlining: resolved");
  }

  // Without the binary it stays unresolved, and is called so through any format.
  workspace.must("rm chain");
  CHECK(remarks_on_inlining(workspace.convert("-f xml plain.cg | inlinegrind -o - -")) ==
        Strings{"desc: Inlining: left unresolved"});
}

TEST_CASE("callgrind writer: the header says that no binary was read") {
  Workspace workspace;
  construct_chain_recording(workspace, build_chain(workspace));
  workspace.convert("--no-binaries -o raw.cg");
  for (const std::string& text :
       {workspace.read("raw.cg"), workspace.convert("--strict -o - raw.cg"),
        workspace.convert("--no-binaries --no-inline -o -")}) {
    const Strings remarks = remarks_on_inlining(text);
    REQUIRE(remarks.size() == 1);
    CHECK_CONTAINS(remarks[0], "no binary was read");
  }
}

}  // namespace test::callgrind_producers
