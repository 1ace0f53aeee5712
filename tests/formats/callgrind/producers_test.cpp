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

TEST_CASE("callgrind reader: a call finds its callee however the files are given") {
  Workspace workspace;
  const auto folded = [&](const std::string& text) {
    workspace.write("in.cg", "events: Ticks\n" + text);
    return to_folded(workspace, "in.cg").text();
  };
  // Only "fi=", and two functions of one name.
  CHECK(folded("fi=a.py\nfn=main\n1 10\ncfn=work\ncfi=b.py\ncalls=3 5\n2 90\n\n"
               "fi=b.py\nfn=work\n5 90\n\nfi=c.py\nfn=work\n5 7\n") ==
        "main 10\nmain;work 90\nwork 7\n");
  // No file for the callee.
  CHECK(folded("fl=a.py\nfn=main\n1 10\ncfn=work\ncalls=3 5\n2 90\nfl=b.py\nfn=work\n5 90\n") ==
        "main 10\nmain;work 90\n");
}

TEST_CASE("callgrind reader: the calls of a Python profile lead to functions that have cost") {
  Workspace workspace;
  const std::string file = quote(need_corpus("callgrind/gprof2dot-bzr.callgrind.gz"));
  const Callgrind graph = to_callgrind(workspace, file);
  // The file's own lines for this function.
  const auto& called = graph.function("<built-in method decompress>");
  CHECK(called.self[0] == 586773);
  CHECK(called.times_called > 0);
}

TEST_CASE("callgrind reader: an xtree shows an event that has cost, and whole functions") {
  need_tools({"valgrind", "g++"});
  Workspace workspace;
  workspace.write("demo.cpp", R"(
    #include <vector>
    char* volatile kept;
    __attribute__((noinline)) void make() {
      { std::vector<char> bytes(3000); kept = bytes.data(); }
      kept = new char[1000];
      delete[] kept;
    }
    __attribute__((noinline)) void outer() { for (int i = 0; i < 500; i++) make(); }
    int main() { outer(); })");
  workspace.must(
      "g++ -O2 -g demo.cpp -o demo && "
      "valgrind -q --tool=massif --xtree-memory=full --xtree-memory-file=demo.kcg ./demo");
  for (const std::string options : {"", "--no-binaries"}) {
    const Result result = workspace.inlinegrind("-f folded --mine demo.kcg " + options);
    INFO(options, "\n", result.out);
    CHECK_CONTAINS(result.err, "curB is zero throughout, so totB is shown");
    CHECK(parse_folded(result.out).self("main;outer;make") == 500 * (3000 + 1000));
  }
  CHECK(to_folded(workspace, "demo.kcg --names short").inclusive("make;std::vector::vector") ==
        500 * 3000);
}

TEST_CASE("events: a pprof file whose default type is zero shows one in the same unit") {
  const auto type = [](unsigned name, unsigned unit) {
    return Message().number(1, name).number(2, unit);
  };
  Message profile;
  profile.message(1, type(1, 2)).message(1, type(3, 4)).message(1, type(5, 4));
  profile.message(2, Message().packed(1, {1}).packed(2, {3, 4096, 0}));
  profile.message(4, Message().number(1, 1).message(4, Message().number(1, 1)));
  profile.message(5, Message().number(1, 1).number(2, 6));
  for (const char* text :
       {"", "alloc_objects", "count", "alloc_space", "bytes", "inuse_space", "f"})
    profile.bytes(6, text);
  Workspace workspace;
  workspace.write("heap.pb", profile.str());
  const Result result = workspace.inlinegrind("-f folded heap.pb");
  CHECK(result.out == "f 4096\n");
  CHECK_CONTAINS(result.err, "inuse_space is zero throughout, so alloc_space is shown");
  CHECK(to_folded(workspace, "heap.pb --event-filter inuse_space").total() == 0);
}

}  // namespace test::callgrind_producers
