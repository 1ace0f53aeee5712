// Several runs in one file, and their mean in the outputs that cannot keep them apart.
#include "support/pprof.h"
#include "support/prelude.h"
#include "support/viewers.h"

namespace test::passes_runs {

// A process whose main thread has `plan` samples and whose worker has `work`, each of 1,000 cycles.
std::string run_text(int pid, int plan, int work, int lost = 0) {
  std::string text;
  for (int index = 0; index < plan + work; ++index) {
    const bool is_main = index < plan;
    text += fmt::format("{} {}/{} 10.{:06}: 1000 cycles:\n\t10 {} (/absent/app)\n\n",
                        is_main ? "app" : "worker", pid, is_main ? pid : pid + 1, index,
                        is_main ? "plan" : "work");
  }
  if (lost != 0) text += fmt::format("app {0}/{0} 11.0: PERF_RECORD_LOST lost {1}\n", pid, lost);
  return text;
}

// The old runs have 200 and 600 samples in the mean, and the new ones 200 and 900.
void write_runs(Workspace& workspace) {
  workspace.write("old1", run_text(100, 190, 570));
  workspace.write("old2", run_text(200, 200, 600, 16));
  workspace.write("old3", run_text(300, 210, 630));
  workspace.write("new1", run_text(400, 205, 920));
  workspace.write("new2", run_text(500, 195, 880));
}

// The status and the messages of the gate, and the figures of the comparison.
std::string judged(Workspace& workspace, const std::string& sides) {
  const Result result = workspace.inlinegrind("-q -f json --fail-above 5 " + sides);
  return fmt::format("{}\n{}{}{}", result.status, result.err,
                     result.out.substr(0, result.out.find("\"losses\"")),
                     result.out.substr(result.out.find("\"functions\"")));
}

TEST_CASE("runs: a stored file is judged like a file for each of its runs") {
  Workspace workspace;
  write_runs(workspace);
  const std::string bases = " --base old1 --base old2 --base old3";
  const std::string expected = judged(workspace, "new1 new2" + bases);
  CHECK(expected.starts_with("3\n"));
  CHECK_CONTAINS(expected, "2 runs against 3");
  CHECK_CONTAINS(expected, "work: 600 k to 900 k");

  workspace.convert("--runs old? -o old.pb.gz -o old.xml");
  workspace.convert("--runs new? -o new.xml");
  workspace.convert("old.xml -o again.pb.gz");
  workspace.convert("--runs old1 old2 -o two.xml");
  workspace.convert("--runs old2 old3 -o later.xml");
  workspace.convert("two.xml old3 -o appended.pb.gz");
  workspace.convert("old1 later.xml -o prepended.pb.gz");
  check_matches_schema(workspace, "old.xml");
  for (const std::string base : {"old.pb.gz", "old.xml", "again.pb.gz", "appended.pb.gz",
                                 "prepended.pb.gz", "two.xml --base old3"}) {
    INFO(base);
    CHECK(judged(workspace, "new1 new2 --base " + base) == expected);
    CHECK(judged(workspace, "new.xml --base " + base) == expected);
  }
  CHECK(judged(workspace, "new.xml" + bases) == expected);
  CHECK(judged(workspace, "new1 --base old.xml") == judged(workspace, "new1" + bases));
  CHECK(judged(workspace, "new.xml --base old1") == judged(workspace, "--runs new? --base old1"));
  CHECK_CONTAINS(judged(workspace, "new.xml --base old1"), "2 runs against 1");
  CHECK_CONTAINS(judged(workspace, "new1 new2 --base old1"), "2 inputs merged into 1 run");
}

TEST_CASE("runs: a run's failure stays with it") {
  Workspace workspace;
  write_runs(workspace);
  workspace.convert("old2 -o failed.xml");
  workspace.write("failed.xml", replace_all(workspace.read("failed.xml"), "Lost samples: 16 of 816",
                                            "Failed: the program ended with status 7"));
  workspace.convert("--runs old1 failed.xml old3 -o old.pb.gz");
  const Result result = workspace.inlinegrind("-q new1 --base old.pb.gz --fail-above 5 -o o.json");
  CHECK(result.status == 4);
  CHECK_CONTAINS(result.err, "in run 2 of old.pb.gz, the program ended with status 7");
}

TEST_CASE("runs: every other output shows the mean") {
  Workspace workspace;
  write_runs(workspace);
  workspace.convert("--runs old? -o old.xml");
  for (const std::string inputs : {"--runs old?", "old.xml"}) {
    INFO(inputs);
    const Result result = workspace.inlinegrind(
        inputs + " -o o.folded -o o.cg -o o.xml -o o.json -o o.svg -o o.html -o o.report");
    REQUIRE(result.status == 0);
    CHECK_CONTAINS(result.err, "outputs show the mean of the 3 runs");
    CHECK(workspace.read("o.folded") == "app;plan 200000\nworker;work 600000\n");
    CHECK(parse_callgrind(workspace.read("o.cg")).total() == 800000);
    CHECK(parse_xml(workspace.read("o.xml")).total("cycles") == 2400000);
    CHECK_CONTAINS(workspace.read("o.json"), "\"runs\": 3,");
    CHECK_CONTAINS(workspace.read("o.json"), "\"total\": 800000,");
    for (const std::string name : {"o.cg", "o.svg", "o.report"})
      CHECK_CONTAINS(workspace.read(name), "the mean of 3");
    CHECK_CONTAINS(workspace.read("o.report"), "2 threads have from 25.0% to 75.0%");
    CHECK_CONTAINS(workspace.read("o.json"), R"({"name": "app", "pid": 100, "cost": 800000})");
  }

  // The times of the samples are kept.
  workspace.convert("--runs old? -o o.perf-script");
  CHECK(workspace.convert("-f folded o.perf-script") == "app;plan 200000\nworker;work 600000\n");
  CHECK_CONTAINS(workspace.convert("--runs old? -f report --by thread"), "over time");
}

TEST_CASE("runs: the mean of call graphs has the mean of their calls") {
  Workspace workspace;
  for (const int calls : {10, 30}) {
    workspace.write(
        fmt::format("in{}", calls),
        fmt::format("events: Ir\nfn=main\n1 4\ncfn=f\ncalls={0} 1\n1 {0}00\nfn=f\n1 {0}00\n",
                    calls));
  }
  workspace.convert("--runs in10 in30 -o o.cg");
  CHECK(parse_callgrind(workspace.read("o.cg")).function("f").self[0] == 2000);
  CHECK_CONTAINS(workspace.read("o.cg"), "calls=20 ");
}

TEST_CASE("runs: one of which a filter leaves nothing still counts") {
  Workspace workspace;
  workspace.write("a", "main;usual 5\n");
  workspace.write("b", "main;usual 5\nmain;rare 90\n");
  workspace.convert("--runs a b a --focus rare -o o.xml -o o.pb.gz");
  check_matches_schema(workspace, "o.xml");
  for (const std::string name : {"o.xml", "o.pb.gz"})
    CHECK(workspace.convert("-f folded " + name) == "main;rare 30\n");
}

TEST_CASE("runs: pprof can choose one, and what it saves of it is one run") {
  Workspace workspace;
  write_runs(workspace);
  workspace.convert("--runs old? -o old.pb.gz");
  CHECK(go_pprof_top(workspace, "old.pb.gz").at("work").flat == 1800000);
  go_pprof(workspace, "-tagfocus run=3 -proto -output third.pb.gz old.pb.gz");
  CHECK(workspace.convert("-f folded third.pb.gz") == "app;plan 210000\nworker;work 630000\n");
}

TEST_CASE("runs: what cannot be told apart is refused, and another tool's label is left alone") {
  Workspace workspace;
  write_runs(workspace);
  workspace.convert("--runs old? -o old.xml");
  const Result late = workspace.inlinegrind("-f folded new1 new2 old.xml");
  CHECK(late.status == 1);
  CHECK_CONTAINS(late.err, "old.xml: it holds several runs");

  const std::string xml = workspace.read("old.xml");
  workspace.write("unlabelled.xml", replace_all(xml, R"(key="run" num="2")", R"(key="x" num="2")"));
  CHECK_CONTAINS(workspace.inlinegrind("-f folded unlabelled.xml").err, "has no label run");
  workspace.write("foreign.xml", replace_all(xml, "Runs: ", "Other: "));
  CHECK(to_folded(workspace, "foreign.xml").total() == 2400000);
  CHECK(to_xml(workspace, "foreign.xml").samples.at(0).labels.at("run") == "1");
}

}  // namespace test::passes_runs
