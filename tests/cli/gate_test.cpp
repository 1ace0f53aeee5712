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
  CHECK(gate(workspace, "f 30\ng 70\n", "f 40\ng 70\n").status == 0);
  CHECK(gate(workspace, "f 30000\ng 70001\n", "f 34000\ng 70001\n").status == 0);
  CHECK(gate(workspace, "f 30000\ng 70001\n", "f 34000\ng 70001\n", "--fail-above 3").status == 3);
  CHECK(gate(workspace, "f 3000\ng 7000\n", "f 1000\ng 7000\n").status == 0);
  // The total is the same, but a function grew.
  CHECK(gate(workspace, "f 3000\ng 7000\n", "f 4000\ng 6000\n").status == 3);
  // 31 and 41 samples of 1,001,001 ns.
  CHECK(gate(workspace, "f 31031031\ng 70070070\n", "f 41041041\ng 70070070\n").status == 0);
}

TEST_CASE("gate: periods have the error of their samples, and exact counts have none") {
  Workspace workspace;
  const auto samples = [](int count) {
    std::string text;
    for (int index = 0; index < count; ++index)
      text += fmt::format("demo 1 1.0: {} cycles:\n\t10 f (/opt/demo)\n\n", 900000 + index);
    return text;
  };
  CHECK(gate(workspace, samples(50), samples(60)).status == 0);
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
  CHECK(lines(result.err).size() == 4);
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
  CHECK(workspace.convert(wide + "-f folded --fail-above 5") ==
        "main;f 10000 12500\nmain;g 500 500\n");
  CHECK(workspace.inlinegrind(narrow + "-f folded --fail-above 5 --hide g").status == 3);
  CHECK(report_rows(workspace.convert(wide + "-f report"), "Largest changes by self") ==
        Strings{"+23.81% +23.81% f (within noise)"});
  CHECK(report_rows(workspace.convert(narrow + "-f report"), "Largest changes by self") ==
        Strings{"+23.81% +23.81% f"});
  const XmlProfile diff = to_xml(workspace, wide);
  REQUIRE(diff.samples.size() == 1);
  CHECK(diff.samples[0].labels.empty());
}

TEST_CASE("gate: it needs a base and a percentage") {
  Workspace workspace;
  workspace.write("in", "f 1\n");
  CHECK(workspace.inlinegrind("in --fail-above 5").status == 2);
  CHECK(workspace.inlinegrind("in --base in --fail-above much").status == 2);
  CHECK(workspace.inlinegrind("in --base - --base - --fail-above 5").status == 2);
  CHECK(workspace.inlinegrind("in --base in --fail-above 0 -f folded").status == 0);
}

}  // namespace test::cli_gate
