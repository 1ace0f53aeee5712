#include "support/placed_stacks.h"
#include "support/pprof.h"
#include "support/prelude.h"
#include "support/report_rows.h"
#include "support/terminal.h"

namespace test::report_figures {

// The first `count` words of each row.
Strings starts(const Strings& rows, std::size_t count) {
  Strings result;
  for (const std::string& row : rows) {
    Strings parts = words(row);
    parts.resize(std::min(parts.size(), count));
    result.push_back(join(parts, " "));
  }
  return result;
}

Strings callers(Workspace& workspace, const std::string& arguments) {
  return report_rows(workspace.convert("-f report " + arguments), "Callers");
}

TEST_CASE("report: a pprof file that holds its base has shares of that") {
  Workspace workspace;
  CHECK(starts(callers(workspace, quoted_input("diff-base.pb.gz")), 2) ==
        Strings{"+11.0% emit", "+11.0% <-", "-10.0% parse", "-10.0% <-"});

  workspace.write("old.pb", pprof_of(parse_folded("f 150\ng 50\n")));
  workspace.write("new.pb", pprof_of(parse_folded("f 100\nh 20\ng 50\n")));
  go_pprof(workspace, "-diff_base=old.pb -proto -output=diff.pb.gz new.pb");
  CHECK(callers(workspace, "diff.pb.gz") == Strings{"-25.0% f", "+10.0% h"});
}

TEST_CASE("report: costs of both signs have shares of their sum without signs") {
  Workspace workspace;
  CHECK(starts(callers(workspace, quoted_input("delta-heap.pb.gz")), 2) ==
        Strings{"55.6% grow", "55.6% <-", "-44.4% shrink", "-44.4% <-"});
  workspace.write("zero.xml", placed_stacks({{"a", 2}, {"b", -1}, {"c", -1}}));
  CHECK(starts(callers(workspace, "zero.xml"), 2) == Strings{"50.0% a", "-25.0% b", "-25.0% c"});
}

TEST_CASE("report: functions that would look the same are told apart") {
  Workspace workspace;
  const Strings java = callers(workspace, quoted_input("java-overloads.txt"));
  CHECK_CONTAINS(java.at(0), "Mill.grind(long)");
  CHECK_CONTAINS(java.at(2), "Mill.grind(long, int)");
  CHECK_LACKS(java.at(1), "String");
  const Strings julia = callers(workspace, quoted_input("julia-methods.pb.gz"));
  CHECK_CONTAINS(julia.at(0), "scale(::Float64)");
  CHECK_CONTAINS(julia.at(2), "scale(::Int64)");

  workspace.write("in.xml",
                  placed_stacks({{"hash|h.h|1|2|/opt/a.so", 3}, {"hash|h.h|1|2|/opt/b.so", 1}}));
  CHECK(callers(workspace, "in.xml") ==
        Strings{"75.0% hash [a.so] h.h:2", "25.0% hash [b.so] h.h:2"});
}

TEST_CASE("report: a line stands beside a function's cost only if it has nearly all of it") {
  Workspace workspace;
  workspace.write("in.xml", placed_stacks({{"loops|a.c|2|3", 30},
                                           {"loops|a.c|2|4", 25},
                                           {"tight|a.c|8|9", 44},
                                           {"tight|a.c|8|10", 1}}));
  CHECK(callers(workspace, "in.xml") ==
        Strings{"55.0% loops a.c", "30.0% at a.c:3", "25.0% at a.c:4", "45.0% tight a.c:9"});
  CHECK(whole_report_rows(on_terminal(workspace, 80, "NO_COLOR=1 inlinegrind -f report in.xml"),
                          "Callers") == Strings{"55.0% 55 loops a.c", "30.0% 30 at a.c:3",
                                                "25.0% 25 at a.c:4", "45.0% 45 tight a.c:9"});
}

TEST_CASE("report: times have units") {
  Workspace workspace;
  const PlacedOptions time{.event = "cpu", .unit = "microseconds"};
  workspace.write("old", placed_stacks({{"f", 1'500'001}, {"g", 500'000}}, time));
  workspace.write("new", placed_stacks({{"f", 1'500'001}, {"g", 750'000}}, time));
  const std::string shown = on_terminal(workspace, 80, "NO_COLOR=1 inlinegrind -f report old");
  CHECK(shown.starts_with("cpu: 2.00 s\n"));
  CHECK(whole_report_rows(shown, "Top functions by self") ==
        Strings{"75.0% 1.50 s 75.0% f app", "25.0% 500 ms 25.0% g app"});
  const std::string change =
      on_terminal(workspace, 80, "NO_COLOR=1 inlinegrind -f report new --base old");
  CHECK(change.starts_with("cpu +12.50% \u00b1 0%, 1 run against 1\n2.00 s before, 2.25 s after;"));
  CHECK(whole_report_rows(change, "Callers") == Strings{"+12.5% +250 ms g app"});
}

TEST_CASE("report: it marks the changes that are within noise") {
  Workspace workspace;
  workspace.write("old", "f 500\ng 500\n");
  workspace.write("new", "f 900\ng 520\n");
  CHECK(whole_report_rows(
            on_terminal(workspace, 80, "NO_COLOR=1 inlinegrind -f report new --base old"),
            "Callers") == Strings{"+40.0% +400 f", "+2.0%~ +20 g"});
}

}  // namespace test::report_figures
