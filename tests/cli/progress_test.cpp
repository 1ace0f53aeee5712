#include <cmath>
#include <regex>

#include "support/prelude.h"
#include "support/script_text.h"

namespace test::cli_progress {

const std::string kEraseLine = "\r\x1b[K";

// What `commands` show on a terminal. They may call `once_shown TEXT`, which waits for that text.
std::string on_terminal(Workspace& workspace, const std::string& commands) {
  need_tools({"script"});
  workspace.write("commands", R"(
    once_shown() { for _ in $(seq 600); do grep -qF "$1" screen && break; sleep 0.05; done; }
  )" + commands);
  return workspace.must("SHELL=/bin/sh script -qefc 'bash commands' screen");
}

TEST_CASE("progress: a long run shows its share and phase, and erases them before the summary") {
  Workspace workspace;
  workspace.write("in.txt", script_text(random_stacks(1, 300, 4000, 20)));
  // The output overfills a pipe that nobody reads until the bar is there.
  const std::string screen = on_terminal(workspace, R"(
    mkfifo pipe
    { once_shown 'write folded'; cat >out; } <pipe &
    inlinegrind -f folded in.txt -o pipe
    wait)");
  const std::string bar = fmt::format("\r[{}] 100% {} MB, write folded", std::string(30, '#'),
                                      workspace.read("in.txt").size() / 1000000);
  CHECK_CONTAINS(screen, bar);
  CHECK_CONTAINS(screen, kEraseLine + "inlinegrind: cycles: ");
  CHECK(workspace.read("out") == workspace.convert("-f folded in.txt"));
}

TEST_CASE("progress: a pipe has no share, and the bar is erased before standard output") {
  Workspace workspace;
  const std::string screen = on_terminal(
      workspace, "{ echo 'main;work 7'; once_shown 'MB, read'; } | inlinegrind -f folded -");
  CHECK_CONTAINS(screen, "] 0 MB, read");
  CHECK_LACKS(screen, "%");
  CHECK_CONTAINS(screen, kEraseLine + "main;work 7\r\n");
}

TEST_CASE("progress: there is no bar with --quiet or in a file") {
  Workspace workspace;
  // The bar would appear after a second.
  const std::string screen = on_terminal(workspace, R"(
    slowly() { echo 'main;work 7'; sleep 1.5; }
    slowly | inlinegrind - -o a.folded 2>messages &
    slowly | inlinegrind - -o b.folded --quiet
    wait)");
  CHECK(screen == "");
  CHECK(workspace.read("messages") == "inlinegrind: samples: 7 in all\n");
  CHECK(workspace.read("b.folded") == "main;work 7\n");
}

TEST_CASE("--timings: each phase has a line, and they add up to the total") {
  Workspace workspace;
  // The input overfills a pipe, so the pause starts once reading has.
  workspace.write("start", replace_all(std::string(20000, 'x'), "x", "main;work 7\n"));
  const Result result = workspace.run(
      "{ cat start; sleep 0.2; } | inlinegrind -q --timings - -o out.xml -o out.folded");
  CHECK(result.status == 0);
  CHECK(result.out == "");
  std::map<std::string, double> seconds;
  double sum = 0;
  for (const std::string& line : lines(result.err)) {
    std::smatch fields;
    REQUIRE(std::regex_match(line, fields, std::regex(R"((\S.*\S) +(\d+\.\d{3}) s)")));
    sum += seconds[fields[1]] = std::stod(fields[2]);
  }
  for (const std::string phase : {"read", "resolve", "transform", "write xml", "write folded"}) {
    CHECK_MESSAGE(seconds.contains(phase), phase);
  }
  CHECK(lines(result.err).back().starts_with("total "));
  CHECK(seconds.at("read") >= 0.19);
  const double rounding = 0.001 * static_cast<double>(seconds.size());
  CHECK(std::abs(sum - 2 * seconds.at("total")) <= rounding);
}

}  // namespace test::cli_progress
