#include "support/placed_stacks.h"
#include "support/prelude.h"
#include "support/report_rows.h"

namespace test::cli_gate {

Result gate(Workspace& workspace, const std::string& before, const std::string& after,
            const std::string& options = "--fail-above 5") {
  workspace.write("old", before);
  workspace.write("new", after);
  return workspace.inlinegrind("-q new --base old -o out.folded " + options);
}

TEST_CASE("gate: it fails with 3, names the deepest function, and still writes its outputs") {
  Workspace workspace;
  const Result result = gate(workspace, "main;work;slow 3000\nmain;steady 7000\n",
                             "main;work;slow 4000\nmain;steady 7000\n");
  CHECK(result.status == 3);
  CHECK_CONTAINS(result.err, "+10.0%  the total");
  CHECK_CONTAINS(result.err, "+10.0%  slow: 3000 to 4000");
  for (const std::string innocent : {"main", "work", "steady"}) CHECK_LACKS(result.err, innocent);
  CHECK(workspace.read("out.folded") == "main;steady 7000 7000\nmain;work;slow 3000 4000\n");
}

TEST_CASE("gate: stacks that are cut off in only one run are no growth") {
  Workspace workspace;
  CHECK(gate(workspace, "f 3000\ng 7000\n", "[truncated];f 3000\n[truncated];g 7000\n").status ==
        0);
}

TEST_CASE("gate: growth has to pass both the limit and sampling error") {
  Workspace workspace;
  CHECK(gate(workspace, "f 900\ng 2100\n", "f 1060\ng 2100\n", "--fail-above 4").status == 3);
  CHECK(gate(workspace, "f 3000\n", "f 3160\n", "--fail-above 4").status == 0);
  CHECK(gate(workspace, "f 30000\ng 70001\n", "f 34000\ng 70001\n").status == 0);
  CHECK(gate(workspace, "f 30000\ng 70001\n", "f 34000\ng 70001\n", "--fail-above 3").status == 3);
  CHECK(gate(workspace, "f 3000\ng 7000\n", "f 1000\ng 7000\n").status == 0);
  // 3,001 and 3,161 samples of 1,001,001 ns.
  CHECK(gate(workspace, "f 3003003000\ng 1001001\n", "f 3163163160\ng 1001001\n", "--fail-above 4")
            .status == 0);
}

TEST_CASE("gate: periods have the error of their samples, and exact counts have none") {
  Workspace workspace;
  const auto samples = [](int count) {
    std::string text;
    for (int index = 0; index < count; ++index)
      text += fmt::format("demo 1 1.0: {} cycles:\n\t10 f (/opt/demo)\n\n", 900000 + index);
    return text;
  };
  CHECK(gate(workspace, samples(50), samples(60)).status == 4);
  CHECK(gate(workspace, samples(1000), samples(1200)).status == 3);
  const std::string graph = "events: Ir\nfn=main\n1 1\ncfn=f\ncalls=1 1\n1 {0}\nfn=f\n1 {0}\n";
  const Result exact = gate(workspace, replace_all(graph, "{0}", "50"),
                            replace_all(graph, "{0}", "60"), "--fail-above 5 -o out.cg");
  CHECK(exact.status == 3);
  CHECK_CONTAINS(exact.err, "f: 50 to 60");
  CHECK_LACKS(exact.err, "main");
}

TEST_CASE("gate: growth that is spread out is blamed on the deepest caller that has all of it") {
  Workspace workspace;
  const auto stacks = [](int each, int hot) {
    std::string text = fmt::format("main;other;hot {}\n", hot);
    for (int leaf = 0; leaf < 5; ++leaf) text += fmt::format("main;a;draw;leaf{} {}\n", leaf, each);
    return text;
  };
  const Result result = gate(workspace, stacks(10000, 50000), stacks(12000, 70000));
  CHECK(lines(result.err).size() == 6);
  CHECK_CONTAINS(result.err, "+20.0%  hot:");
  CHECK_CONTAINS(result.err, "+10.0%  draw with its callees");
}

TEST_CASE("gate: a shared or inlined function is named with the caller that matters") {
  Workspace workspace;
  CHECK_CONTAINS(gate(workspace, "main;a;spin 5000\nmain;b;wrap;spin 5000\n",
                      "main;a;spin 7000\nmain;b;wrap;spin 5000\n")
                     .err,
                 "spin under a:");
  CHECK_CONTAINS(gate(workspace, placed_stacks({{"main;mix;+step|a.c|4|5", 5000}}),
                      placed_stacks({{"main;mix;+step|a.c|4|5", 7000}}))
                     .err,
                 "step (a.c:4) under mix:");
}

TEST_CASE("gate: --normalize takes out a slower machine, and leaves a slower function") {
  Workspace workspace;
  const std::string options = "--fail-above 5 --normalize";
  CHECK(gate(workspace, "f 3000\ng 7000\n", "f 4500\ng 10500\n", options).status == 0);
  const Result result = gate(workspace, "f 3000\ng 7000\n", "f 6000\ng 10500\n", options);
  CHECK(result.status == 3);
  CHECK_CONTAINS(result.err, "+6.4%  f:");
  CHECK_LACKS(result.err, "the total");
}

TEST_CASE("gate: several bases are averaged, and their spread counts as noise") {
  Workspace workspace;
  for (const int cost : {7000, 9900, 10000, 10100, 13000})
    workspace.write(std::to_string(cost), fmt::format("main;f {}\nmain;g 500\n", cost));
  workspace.write("new", "main;f 12500\nmain;g 500\n");
  const std::string wide = "new --base 7000 --base 10000 --base 13000 ";
  const std::string narrow = "new --base 9900 --base 10000 --base 10100 ";
  const Result unsure = workspace.inlinegrind(wide + "-f folded --fail-above 5");
  CHECK(unsure.out == "main;f 10000 12500\nmain;g 500 500\n");
  CHECK(unsure.status == 4);
  CHECK_CONTAINS(unsure.err, "the runs differ too much");
  CHECK(workspace.inlinegrind(narrow + "-f folded --fail-above 5 --hide g").status == 3);
  CHECK(report_rows(workspace.convert(wide + "-f report"), "Largest changes by self") ==
        Strings{"+23.8%~ +23.8%~ f"});
  CHECK(report_rows(workspace.convert(narrow + "-f report"), "Largest changes by self") ==
        Strings{"+23.8% +23.8% f"});
  const XmlProfile diff = to_xml(workspace, wide);
  REQUIRE(diff.samples.size() == 1);
  CHECK(diff.samples[0].labels.empty());
}

TEST_CASE("gate: with several bases, several inputs are runs too") {
  Workspace workspace;
  for (const int cost : {503, 506, 509, 1007, 1014, 1021})
    workspace.write(std::to_string(cost), fmt::format("main;work {}\n", cost));
  const std::string options = " -f folded --fail-above 5";
  const Result faster = workspace.inlinegrind("503 506 509 --base={1007,1014,1021}" + options);
  CHECK(faster.status == 0);
  CHECK(faster.out == "main;work 1014 506\n");
  // 2.326 standard errors of two means of three, from 1,520 samples a pair, are 5% of 1,014.
  CHECK(lines(faster.err).at(0) == "inlinegrind: samples \u221250% \u00b1 5%, 3 runs against 3");
  CHECK(workspace.inlinegrind("1007 1021 --base={503,506,509}" + options).status == 3);

  const Result merged = workspace.inlinegrind("503 506 509 --base 1007" + options);
  CHECK(merged.out == "main;work 1007 1518\n");
  CHECK_CONTAINS(lines(merged.err).at(0), "3 inputs merged into 1 run against 1");
}

TEST_CASE("gate: with too few samples it cannot tell, unless the change is clear anyway") {
  Workspace workspace;
  const Result few = gate(workspace, "f 10\n", "f 18\n");
  CHECK(few.status == 4);
  CHECK_CONTAINS(few.err, "samples +80% \u00b1 123%, 1 run against 1");
  CHECK_CONTAINS(few.err, "too few samples");
  CHECK_CONTAINS(few.err, "run longer");
  CHECK(workspace.read("out.folded") == "f 10 18\n");
  CHECK(gate(workspace, "f 100\n", "f 100\n").status == 4);
  CHECK(gate(workspace, "f 100\n", "f 100\n", "--fail-above 12").status == 0);
  CHECK(gate(workspace, "f 100\n", "f 300\n").status == 3);
  const Result faster = gate(workspace, "f 100\n", "f 30\n");
  CHECK(faster.status == 0);
  CHECK(faster.err.empty());
}

// Text with so many samples of one function, and so many more that perf lost.
std::string lossy_run(int kept, int lost) {
  std::string text = fmt::format("demo 1 1.0: PERF_RECORD_LOST lost {}\n", lost);
  for (int index = 0; index < kept; ++index)
    text += "demo 1 1.0: 1000000 cpu-clock:\n\t10 f (/opt/demo)\n\n";
  return text;
}

TEST_CASE("gate: lost samples are no speed-up, and a base's are no growth") {
  Workspace workspace;
  const std::string whole = lossy_run(2000, 0);
  // 30% more work, of which 40% is lost.
  const Result hidden = gate(workspace, whole, lossy_run(1560, 1040));
  CHECK(hidden.status == 4);
  CHECK_CONTAINS(hidden.err, "cpu-clock +30% ");
  CHECK_CONTAINS(hidden.err, "40% of the samples lost");
  CHECK_CONTAINS(hidden.err, "larger buffer");
  CHECK(gate(workspace, whole, lossy_run(2400, 1600)).status == 3);
  CHECK(gate(workspace, whole, lossy_run(1960, 40)).status == 0);

  workspace.write("lossy", lossy_run(1200, 800));
  workspace.write("whole", whole);
  workspace.convert("lossy -o lossy.pb.gz -o lossy.xml -o lossy.cg");
  for (const std::string base : {"lossy", "lossy.pb.gz", "lossy.xml", "lossy.cg"}) {
    const Result result =
        workspace.inlinegrind("-q whole -o out.json --fail-above 5 --base " + base);
    CHECK(result.status == 4);
    CHECK_CONTAINS(result.err, "cpu-clock +0% ");
  }
}

TEST_CASE("gate: a program that failed gets no verdict, live or stored, on either side") {
  need_perf();
  Workspace workspace;
  compile(workspace, "gcc -O2 -g", "fixed_work.c", "work");
  const std::string record = "-q --record --perf-arg=-g ";
  workspace.convert(record + "-o good.pb.gz -- ./work 3000");
  const std::string gate = "-q --fail-above 100 -o out.folded ";
  CHECK(workspace.inlinegrind(gate + "good.pb.gz --base good.pb.gz").status == 0);
  for (const auto& [ending, cause] : std::map<std::string, std::string>{
           {"abort", "was killed by signal 6"}, {"fail", "ended with status 7"}}) {
    INFO(ending);
    workspace.convert(record + "-o bad.pb.gz -o bad.cg -- ./work 3000 " + ending);
    for (const std::string& sides :
         Strings{"bad.pb.gz --base good.pb.gz", "good.pb.gz --base good.pb.gz --base bad.cg",
                 "--base good.pb.gz --record --perf-arg=-g -- ./work 3000 " + ending,
                 "--base good.pb.gz --record --perf-arg=-g --keep kept -- ./work 3000 " + ending,
                 "--base good.pb.gz --record --perf-arg=-F1 -- ./work 0 " + ending}) {
      INFO(sides);
      const Result result = workspace.inlinegrind(gate + sides);
      CHECK(result.status == 4);
      CHECK_CONTAINS(result.err, cause);
    }
  }
}

TEST_CASE("gate: it judges time wherever that stands, and --event-filter chooses another event") {
  Workspace workspace;
  const auto run = [](const std::string& clock, int faults, int ticks) {
    std::string text;
    for (int index = 0; index < faults + ticks; ++index) {
      text += fmt::format("demo 1 1.0: {}:\n\t10 f (/opt/demo)\n\n",
                          index < faults ? "1 page-faults/period=1/" : "1000000 " + clock);
    }
    return text;
  };
  for (const std::string clock : {"task-clock", "instructions:u"}) {
    const Result result = gate(workspace, run(clock, 1000, 1000), run(clock, 1000, 1500));
    CHECK(result.status == 3);
    CHECK(result.err.starts_with("inlinegrind: " + clock + " +50% "));
    CHECK(gate(workspace, run(clock, 1000, 1000), run(clock, 1000, 1500),
               "--fail-above 5 --event-filter page-faults")
              .status == 0);
  }
}

TEST_CASE("gate: cost that only moved is no growth, with or without --normalize") {
  Workspace workspace;
  const std::string before =
      "main;work;hot 7500\nmain;work;cold 2400\nmain;work 90\npool;idle 10\n";
  for (const std::string after :
       {"main;work;warm 7500\nmain;work;cold 2400\nmain;work 90\npool;idle 10\n",
        "main;v2::work;v2::hot 7500\nmain;v2::work;v2::cold 2490\npool;idle 10\n",
        "pool;work;hot 7500\npool;work;cold 2400\npool;work 90\npool;idle 10\n",
        "main;work 7590\nmain;work;cold 2400\npool;idle 10\n"}) {
    for (const std::string options : {"--fail-above 5", "--fail-above 5 --normalize"}) {
      INFO(after, options);
      CHECK(gate(workspace, before, after, options).status == 0);
      CHECK(gate(workspace, after, before, options).status == 0);
    }
  }
  CHECK(gate(workspace, "f 3000\ng 7000\n", "f 4000\ng 6000\n").status == 0);
}

TEST_CASE("gate: where cost both moved and grew, only the growth is blamed") {
  Workspace workspace;
  const Result result =
      gate(workspace, "main;a;hot 7000\nmain;b;cold 3000\npool;idle 9\n",
           "pool;a;warm 7000\nmain;b;cold 3000\nmain;b;added 2000\npool;idle 9\n");
  CHECK(result.status == 3);
  CHECK_CONTAINS(result.err, "+20.0%  added");
  for (const std::string innocent : {"warm", "pool"}) CHECK_LACKS(result.err, innocent);
}

TEST_CASE("gate: it needs a base and a percentage") {
  Workspace workspace;
  workspace.write("in", "f 1\n");
  CHECK(workspace.inlinegrind("in --fail-above 5").status == 2);
  CHECK(workspace.inlinegrind("in --base in --fail-above much").status == 2);
  CHECK(workspace.inlinegrind("in --base - --base - --fail-above 5").status == 2);
  CHECK(workspace.inlinegrind("in --base in --fail-above 0 -f folded").status == 4);
}

}  // namespace test::cli_gate
