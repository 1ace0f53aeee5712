#include <fmt/format.h>

#include "support/prelude.h"

namespace test::cli_time_span {

// One sample a second from `start` on. That of second N has the period 2 to the N.
std::string eleven_samples(int start) {
  std::string text;
  for (int second = 0; second <= 10; ++second) {
    text += fmt::format("{} 7 {}.500000: {} cycles:\n\t1001 work+0x1 (/opt/demo)\n\n",
                        second < 2 ? "boot" : fmt::format("pool-{}", second), start + second,
                        1 << second);
  }
  return text;
}

TEST_CASE("--time: ends may be on the clock, from the start or shares") {
  Workspace workspace;
  workspace.write("in", eleven_samples(100));
  const auto kept = [&](const std::string& span) {
    return to_folded(workspace, "in --time=" + span).total();
  };
  CHECK(kept("102,105") == 0b11100);
  CHECK(kept("+2s,+5s") == 0b111100);
  CHECK(kept("+500ms,+1.5") == 0b10);
  CHECK(kept("10%,50%") == 0b111110);
  CHECK(kept("95%,") == 1024);
  CHECK(kept(",0%") == 1);
  CHECK(kept("+8s,90%") == 0b1100000000);
  // The start is that of the recording, and not of what is selected.
  CHECK(to_folded(workspace, "in --only-comm pool-3 --time +3s,+3s").total() == 8);
}

TEST_CASE("--time: each input has its own start, also a pipe") {
  Workspace workspace;
  workspace.write("early", eleven_samples(100));
  workspace.write("late", eleven_samples(900));
  CHECK(parse_folded(workspace.must("gzip <late | inlinegrind -f folded --time 0%,+1s early -"))
            .total() == 6);
}

TEST_CASE("--time: bad spans, empty ones and inputs without times are refused") {
  Workspace workspace;
  workspace.write("in", eleven_samples(100));
  for (const std::string span : {"+5s,+2s", "50%,10%", "10%,101%", "+2h,", "2s,5s", "10%", "+,"}) {
    INFO(span);
    CHECK(workspace.inlinegrind("in --time=" + span).status == 2);
  }
  CHECK_CONTAINS(workspace.inlinegrind("in --time +20s,").err, "no samples match");
  workspace.write("folded", "main;work 1\n");
  CHECK_CONTAINS(workspace.inlinegrind("folded --time 10%,").err, "no time");
}

TEST_CASE("--match-comm: it searches, and adds to --only-comm, which stays exact") {
  Workspace workspace;
  workspace.write("in", eleven_samples(100));
  CHECK(to_folded(workspace, "in --match-comm 'l-[23]'").total() == 0b1100);
  CHECK(to_folded(workspace, "in --match-comm '^pool-2' --only-comm boot").total() == 0b111);
  CHECK(workspace.inlinegrind("in --only-comm pool").status == 1);
  CHECK(workspace.inlinegrind("in --match-comm '('").status == 2);
}

}  // namespace test::cli_time_span
