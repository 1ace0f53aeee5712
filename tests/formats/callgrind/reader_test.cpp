#include "support/prelude.h"

namespace test::callgrind_reader {

Callgrind reread(const std::string& text) {
  Workspace workspace;
  workspace.write("in.cg", text);
  return to_callgrind(workspace, "in.cg");
}

TEST_CASE("callgrind reader: compressed names share their tables and cob and cfi last one call") {
  const Callgrind profile = reread(R"(# callgrind format
events: Ir Dr
ob=(1) /opt/app
fl=(1) app.c
fn=(1) main
10 5
cob=(2) /opt/lib.so
cfi=(2) lib.c
cfn=(2) remote
calls=3 40
11 30 6
cfn=(3) (anonymous namespace)::local
calls=1 20
12 7 1
fn=(3)
20 7 1
ob=(2)
fl=(2)
fn=(2)
40 10 2
40 20 4
)");
  CHECK(profile.events == Strings{"Ir", "Dr"});
  CHECK(profile.summary == Callgrind::Costs{42, 7});
  CHECK(profile.functions.size() == 3);
  CHECK(profile.function("main").self == Callgrind::Costs{5, 0});
  CHECK(profile.function("remote").self == Callgrind::Costs{30, 6});
  CHECK(profile.function("remote").times_called == 3);
  CHECK(profile.function("remote").object == "/opt/lib.so");
  CHECK(profile.function("remote").file == "lib.c");
  CHECK(profile.function("(anonymous namespace)::local").object == "/opt/app");
  CHECK(profile.function("(anonymous namespace)::local").file == "app.c");
}

TEST_CASE("callgrind reader: positions are relative to the last cost line, not to a target") {
  const Callgrind profile = reread(R"(positions: instr line
events: Ir
ob=/opt/app
fl=app.c
fn=main
0x1000 10 1
+4 +2 2
jcnd=3/4 +0x20 +5
* *
cfn=leaf
calls=2 +256 -8
+2 * 9
+5 -1 4
jump=6 -11 10
+1 *
-12 -1 0x10
fn=leaf
0x1104 4 9
)");
  CHECK(profile.cost_by_address("app") == std::map<std::uint64_t, std::uint64_t>{
                                              {0x1000, 17}, {0x1004, 2}, {0x100b, 4}, {0x1104, 9}});
  const Callgrind::Call call = profile.calls("main", "leaf").at(0);
  CHECK(call.at.address == 0x1006);
  CHECK(call.at.line == 12);
  CHECK(call.target.address == 0x1104);

  Strings jumps;
  for (const Callgrind::Jump& jump : profile.function("main").jumps) {
    jumps.push_back(fmt::format("{:x}>{:x}:{} {}/{}", jump.at.address, jump.target.address,
                                jump.target.line, jump.taken, jump.executed));
  }
  CHECK(join(jumps, ", ") == "1004>1024:17 3/4, 100c>1000:10 6/6");
}

TEST_CASE("callgrind reader: fi and fe change the file and not the function") {
  const Callgrind profile =
      reread("events: Ir\nfl=a.c\nfn=f\n1 1\nfi=b.h\n2 20\nfe=a.c\n3 300\nfn=g\n4 4000\n");
  std::map<std::string, std::uint64_t> by_file;
  for (const Callgrind::SelfCost& cost : profile.function("f").costs) {
    by_file[cost.at.file] += cost.costs[0];
  }
  CHECK(by_file == std::map<std::string, std::uint64_t>{{"a.c", 301}, {"b.h", 20}});
  CHECK(profile.function("g").file == "a.c");
}

TEST_CASE("callgrind reader: parts are added up and their events match by name") {
  const Callgrind profile = reread(R"(version: 1
part: 1
events: Ir Dr
fl=(1) a.c
fn=(1) f
1 10 1
totals: 10 1

part: 2
events: Dr Ir
fl=(1)
fn=(1)
1 2 20
fn=(2) g
2 4 40
totals: 6 60
)");
  CHECK(profile.function("f").self.at(profile.column("Ir")) == 30);
  CHECK(profile.function("f").self.at(profile.column("Dr")) == 3);
  CHECK(profile.total(profile.column("Ir")) == 70);
}

TEST_CASE("callgrind reader: other producers' habits") {
  const std::string body = "events: Ticks\nfl=a.py\nfn=f <a.py:1>\n1 5\n";
  for (const std::string& text :
       {replace_all(body, "\n", "\r\n"), "version: 0.9.6\ncmd: x.php\npart: 1\n\n" + body,
        "event: Ticks : Clock ticks\n" + body + "\nsummary: 5\n", body + "# a comment\n",
        "positions: instr\n" + body, replace_all(body, "1 5", "1\t5 ")}) {
    INFO(text);
    CHECK(reread(text).function("f <a.py:1>").self[0] == 5);
  }
  CHECK(reread("events: Ir\nfn=big\n1 9007199254740993\n").total() == 9007199254740993);
}

TEST_CASE("callgrind reader: recursion in the input keeps its edges") {
  const Callgrind profile = reread(R"(events: Ir
fl=a.c
fn=f
1 1
cfn=f'2
calls=1 1
2 5
fn=f'2
1 5
cfn=f'2
calls=4 1
2 10
)");
  CHECK(profile.functions.size() == 2);
  CHECK(profile.calls("f'2", "f'2").at(0).count == 4);
  CHECK(profile.function("f").inclusive() == 6);
}

Result read_with_fifth_line(Workspace& workspace, const std::string& damage) {
  workspace.write("bad.cg", "events: Ir\nfl=a.c\nfn=f\n1 5\n" + damage + "\n");
  CHECK(workspace.inlinegrind("--strict bad.cg -o out.cg").status == 1);
  CHECK_FALSE(workspace.exists("out.cg"));
  return workspace.inlinegrind("bad.cg -o -");
}

TEST_CASE("callgrind reader: damage that could misplace a cost is an error") {
  const std::map<std::string, std::string> errors = {
      {"2 many", "line 5: \"many\" is not a number"},
      {"2 99999999999999999999999", "line 5: \"99999999999999999999999\" is not a number"},
      {"calls=1 5\n2 3", "line 6: a call has no cfn="},
      {"cfn=g\ncalls=x 5\n2 3", "line 6: \"x\" is not a number"},
      {"2 1 2 3", "line 5: the line has more costs than there are events"},
      {"jcnd=1", "line 5: \"\" is not a number"}};
  for (const auto& [damage, error] : errors) {
    Workspace workspace;
    const Result result = read_with_fifth_line(workspace, damage);
    CHECK(result.status == 1);
    CHECK(result.out == "");
    CHECK_CONTAINS(result.err, "error: bad.cg: " + error);
  }
}

TEST_CASE("callgrind reader: a cut or an unknown line is a reported loss") {
  const std::map<std::string, std::string> warnings = {
      {"cfn=g\ncalls=1 5", "the file is cut short"}, {"!?", "line 5: \"!?\" is not understood"}};
  for (const auto& [damage, warning] : warnings) {
    Workspace workspace;
    const Result result = read_with_fifth_line(workspace, damage);
    CHECK(result.status == 0);
    CHECK(parse_callgrind(result.out).function("f").inclusive() == 5);
    CHECK_CONTAINS(result.err, "warning: bad.cg: " + warning);
  }
}

TEST_CASE("estimated stacks: shared callees are split by their callers' costs") {
  Workspace workspace;
  workspace.write("in.folded", "main;a;shared;leaf 30\nmain;b;shared;leaf 10\nmain;b 2\n");
  workspace.convert("in.folded -o in.cg");
  const Result result = workspace.inlinegrind("-f folded in.cg");
  const Folded folded = parse_folded(result.out);
  CHECK(folded.self("main;a;shared;leaf") == 30);
  CHECK(folded.self("main;b;shared;leaf") == 10);
  CHECK(folded.total() == 42);
  CHECK_CONTAINS(result.err, "estimate");
  CHECK_CONTAINS(join(to_xml(workspace, "in.cg").comments, "\n"), "estimate");
}

TEST_CASE("estimated stacks: a call too light for a path of its own stays with its caller") {
  // Valgrind may list a function in two blocks, each with a part of the calls from one line.
  for (const int line_of_light_call : {21, 22}) {
    CAPTURE(line_of_light_call);
    Workspace workspace;
    workspace.write("in.cg", fmt::format("events: Ir\nfl=a.c\n"
                                         "fn=b\ncfn=shared\ncalls=1 30\n{} 8\n"
                                         "fn=main\n1 1000000\ncfn=a\ncalls=1 10\n2 4000\n"
                                         "cfn=b\ncalls=1 20\n3 1000\n"
                                         "fn=a\ncfn=shared\ncalls=500 30\n11 4000\n"
                                         "fn=b\ncfn=shared\ncalls=124 30\n21 992\n"
                                         "fn=shared\n30 5000\n",
                                         line_of_light_call));
    const Folded folded = to_folded(workspace, "in.cg");
    CHECK(folded.self("main;a;shared") == 4000);
    CHECK(folded.self("main;b;shared") == 1000);
  }
}

TEST_CASE("estimated stacks: 2^60 paths and a cycle give bounded output and exact self costs") {
  constexpr unsigned kLevels = 60;
  constexpr std::uint64_t kSelf = 1'000'003;
  std::string text = "events: Ir\nfl=a.c\n";
  for (unsigned level = 0; level < kLevels; ++level) {
    for (const char side : {'l', 'r'}) {
      text += fmt::format("fn={}{}\n1 {}\n", side, level, kSelf);
      const std::uint64_t below = kSelf * (kLevels - 1 - level) / 2;
      text += fmt::format("cfn=l{0}\ncalls=1 1\n2 {1}\ncfn=r{0}\ncalls=1 1\n3 {1}\n",
                          level + 1 < kLevels ? level + 1 : kLevels / 2, below + 1);
    }
  }
  Workspace workspace;
  workspace.write("in.cg", text);
  workspace.convert("in.cg -o out.folded");
  REQUIRE(std::filesystem::file_size(workspace.path("out.folded")) < 100'000'000);
  const std::string self_costs = workspace.must(
      R"(sed 's/.*;//' out.folded | awk '{self[$1] += $2} END {for (f in self) print self[f]}')");
  CHECK(lines(self_costs) == Strings(std::size_t{2} * kLevels, std::to_string(kSelf)));
}

TEST_CASE("corpus: callgrind files give their expected totals in every format") {
  for (const CorpusFile& file : corpus_files("callgrind")) {
    INFO(file.path.string());
    Workspace workspace;
    const Result result =
        workspace.inlinegrind("--no-binaries -o out.cg -o out.xml " + quote(file.path));
    if (file.events.front().period == "0") {
      CHECK(result.status == 1);
      continue;
    }
    REQUIRE(result.status == 0);
    const Callgrind converted = parse_callgrind(workspace.read("out.cg"));
    const XmlProfile stacks = parse_xml(workspace.read("out.xml"));
    REQUIRE(converted.events.size() == file.events.size());
    for (std::size_t event = 0; event < file.events.size(); ++event) {
      CHECK(converted.total(event) == to_number(file.events[event].period));
      CHECK(converted.summary.at(event) == converted.total(event));
      CHECK(stacks.total(file.events[event].name) == converted.total(event));
    }
  }
}

}  // namespace test::callgrind_reader
