#include <regex>

#include "support/prelude.h"
#include "support/report_rows.h"
#include "support/terminal.h"

namespace test::report_groups {

// One sample a millisecond from `from` to before `to`, each of cost 1.
std::string samples(const std::string& thread, int from, int to, const std::string& leaf,
                    const std::string& module = "/absent/app") {
  std::string text;
  for (int time = from; time < to; ++time) {
    text += fmt::format("{} {}.{:03}500: 1 cycles:\n\t10 {} ({})\n\t20 main (/absent/app)\n\n",
                        thread, 10 + time / 1000, time % 1000, leaf, module);
  }
  return text;
}

// The rows under a heading and its line of column titles, with single blanks outside the bar.
Strings table(const std::string& report, const std::string& heading) {
  const Strings all = lines(report);
  auto line =
      std::ranges::find_if(all, [&](const std::string& one) { return one.starts_with(heading); });
  REQUIRE_MESSAGE(line != all.end(), report);
  Strings rows;
  for (line += 2; line != all.end() && !line->empty(); ++line) {
    rows.push_back(
        without_amounts(join(words(std::regex_replace(*line, std::regex(R"(\|.*\|)"), "")), " ")));
  }
  return rows;
}

std::string bar_of(const std::string& report, const std::string& name) {
  std::smatch match;
  REQUIRE_MESSAGE(std::regex_search(report, match, std::regex(R"(\|(.*)\| )" + name)), report);
  return match[1];
}

const std::string kServer = samples("boss 7/7", 0, 1000, "plan") +
                            samples("early 7/8", 0, 500, "load") +
                            samples("sh 9/9", 500, 600, "late", "/absent/libz.so") +
                            samples("zip 9/9", 600, 1000, "late", "/absent/libz.so");

TEST_CASE("report: tables by thread, process and module share out the whole cost") {
  Workspace workspace;
  workspace.write("in", kServer);
  const std::string report = workspace.convert("-f report in --by thread --by process --by module");
  CHECK(table(report, "Cost by thread") ==
        Strings{"50.0% boss 7 plan", "25.0% early 8 load", "25.0% zip 9 late"});
  CHECK(table(report, "Cost by process") == Strings{"75.0% boss 7 plan", "25.0% zip 9 late"});
  CHECK(table(report, "Cost by module") == Strings{"75.0% app plan", "25.0% libz.so late"});
  CHECK(workspace.inlinegrind("-f report in --by nobody --by thread").status == 2);
}

TEST_CASE("report: a thread's bar shows when it ran") {
  Workspace workspace;
  workspace.write("in", kServer);
  const std::string report = workspace.convert("-f report in --by thread");
  CHECK(bar_of(report, "boss").substr(1, 18) == std::string(18, '#'));
  CHECK(bar_of(report, "early").substr(1, 8) == std::string(8, '#'));
  CHECK(bar_of(report, "early").substr(11) == std::string(9, ' '));
  CHECK(bar_of(report, "zip").substr(0, 9) == std::string(9, ' '));
  CHECK(bar_of(report, "zip").substr(11, 8) == std::string(8, '#'));

  CHECK(bar_of(on_terminal(workspace, 80,
                           "NO_COLOR=1 inlinegrind --no-pager -f report in --by thread"),
               "zip") == bar_of(report, "zip"));

  workspace.convert("in -o in.xml");
  CHECK_LACKS(workspace.convert("-f report in.xml --by thread"), "|");
}

// Four ranks with the same ids and totals, of which the third computes while the others spin.
void write_ranks(Workspace& workspace) {
  for (int rank = 0; rank < 4; ++rank) {
    const int work = rank == 2 ? 250 : 50;
    workspace.write(fmt::format("rank{}", rank),
                    samples("app 7/7", 0, work, "compute") + samples("app 7/7", work, 250, "spin"));
  }
}

TEST_CASE("report: each function's least, mean and greatest cost over the inputs") {
  Workspace workspace;
  write_ranks(workspace);
  const std::string report = workspace.convert("-f report rank? --by input");
  CHECK(table(report, "Self cost across 4 inputs") ==
        Strings{"5.0% 10.0% 25.0% compute rank2", "0.0% 15.0% 20.0% spin rank0"});
  CHECK(table(report, "Inclusive cost across 4 inputs").back() == "25.0% 25.0% 25.0% main rank0");
  CHECK(table(workspace.convert("-f report rank? --by thread"), "Cost by thread").size() == 4);
}

TEST_CASE("report: unasked, it says how uneven several threads or inputs are") {
  Workspace workspace;
  write_ranks(workspace);
  workspace.write("server", kServer);
  CHECK_CONTAINS(workspace.convert("-f report server"),
                 "3 threads have from 25.0% to 50.0% of the cost");
  CHECK_CONTAINS(workspace.convert("-f report rank?"),
                 "Most uneven: compute, 2.5 times the mean in rank2");
  CHECK_LACKS(workspace.convert("-f report rank0"), "--by");
}

TEST_CASE("merge: an empty input among others is a warning, and all empty an error") {
  Workspace workspace;
  write_ranks(workspace);
  workspace.write("idle", "");
  const Result result = workspace.inlinegrind("-f folded idle rank?");
  CHECK(parse_folded(result.out).total() == 1000);
  CHECK_CONTAINS(result.err, "warning: idle: no samples");
  CHECK(workspace.inlinegrind("--strict -f folded idle rank?").status == 1);
  CHECK(workspace.inlinegrind("-f folded idle idle").status == 1);
}

TEST_CASE("merge: the header speaks for all inputs, in any order and grouping") {
  Workspace workspace;
  for (const std::string rank : {"1", "2", "3"})
    workspace.write(rank, fmt::format("pid: 4{0}\ncmd: app {0}\nevents: Ir\nfn=main\n0 5\n", rank));
  workspace.convert("--arguments 3 2 -o part");
  for (const std::string inputs : {"1 2 3", "3 1 2", "part 1"}) {
    const std::string merged = workspace.convert("--arguments -o - " + inputs);
    CHECK_CONTAINS(merged, "\ncmd: several commands, such as app 1\n");
    CHECK_CONTAINS(merged, "\ndesc: Merged inputs: 3\n");
    CHECK_LACKS(merged, "\npid:");
  }
  CHECK_CONTAINS(workspace.convert("--arguments -o - 2 2"), "\ncmd: app 2\n");
}

}  // namespace test::report_groups
