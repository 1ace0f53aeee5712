#include "support/chain_program.h"
#include "support/prelude.h"
#include "support/script_text.h"
#include "support/viewers.h"

namespace test::folded_writer {

const std::string kMixedSample =
    "my app 400/412 10.5: 7 cycles:\n"
    "\tffffffff81000010 schedule+0x10 ([kernel.kallsyms])\n"
    "\t7f0000000010 compiled (/tmp/perf-4000400.map)\n"
    "\t4005d0 [unknown] (/opt/demo)\n"
    "\t1234 [unknown] ([unknown])\n\n";

const std::string kTwoEvents =
    "demo 1 1.0: 70 cycles:\n\t10 f (/opt/demo)\n\n"
    "demo 1 1.1: 5 faults:\n\t20 g (/opt/demo)\n\n"
    "demo 1 1.2: 30 cycles:\n\t10 f (/opt/demo)\n\n";

Result collapse(const std::string& text, const std::string& options) {
  Workspace workspace;
  workspace.write("in.txt", text);
  return workspace.inlinegrind("-f folded in.txt " + options);
}

TEST_CASE("folded output: takes the options of stackcollapse-perf.pl") {
  const std::map<std::string, std::string> expected = {
      {"", "my_app;[unknown];[demo];compiled;schedule 7\n"},
      {"--inline", "my_app;[unknown];[demo];compiled;schedule 7\n"},
      {"--pid", "my_app-400;[unknown];[demo];compiled;schedule 7\n"},
      {"--tid", "my_app-400/412;[unknown];[demo];compiled;schedule 7\n"},
      {"--kernel", "my_app;[unknown];[demo];compiled;schedule_[k] 7\n"},
      {"--jit", "my_app;[unknown];[demo];compiled_[j];schedule 7\n"},
      {"--all", "my_app;[unknown];[demo];compiled_[j];schedule_[k] 7\n"},
      {"--addrs", "my_app;[unknown <1234>];[demo <4005d0>];compiled;schedule 7\n"},
  };
  for (const auto& entry : expected) {
    INFO(entry.first);
    CHECK(collapse(kMixedSample, entry.first).out == entry.second);
  }
  CHECK(collapse("demo 412 1.0: cycles:\n\t10 f (/opt/demo)\n", "--tid").out == "demo-?/412;f 1\n");
}

TEST_CASE("folded output: holds the first event and names those left out") {
  const Result first = collapse(kTwoEvents, "");
  CHECK(first.out == "demo;f 100\n");
  CHECK_CONTAINS(first.err, "left out: faults");
  CHECK(collapse(kTwoEvents, "--weight samples").out == "demo;f 2\n");
  CHECK(collapse(kTwoEvents, "--event-filter faults").out == "demo;g 5\n");
  CHECK(collapse(kTwoEvents, "--event-filter=faults --weight=samples").out == "demo;g 1\n");

  const Result unknown = collapse(kTwoEvents, "--event-filter nonesuch");
  CHECK(unknown.status == 1);
  CHECK_CONTAINS(unknown.err, "there is no event nonesuch; the input has cycles, faults");
}

TEST_CASE("folded output: marks inlines and adds source lines on request") {
  Workspace workspace;
  construct_chain_recording(workspace, build_chain(workspace));
  CHECK(to_folded(workspace, "").text() == "chain;" + kChain + " 1\n");
  CHECK(to_folded(workspace, "--no-inline").text() == "chain;" + kChainWithoutInlines + " 1\n");
  CHECK(to_folded(workspace, "--mark-inlines").text() ==
        "chain;main;drive_[i];geo::Runner::run_[i];geo::work;geo::spin<long>_[i] 1\n");
  for (const std::string option : {"--inline --context", "--srcline"}) {
    const Strings frames = split(to_folded(workspace, option).stacks.begin()->first, ';');
    INFO(option, ": ", join(frames, ";"));
    CHECK(frames.at(2).starts_with("drive:"));
    CHECK(frames.at(2).ends_with(
        fmt::format("chain.cpp:{}", line_of(test_program("chain.cpp"), "calls run"))));
  }
}

TEST_CASE("folded output: is sorted and gives back the stacks that went in") {
  Workspace workspace;
  const Folded stacks = random_stacks(3, 30, 500, 6);
  workspace.write("in.txt", script_text(stacks));
  CHECK(workspace.convert("-f folded in.txt") == stacks.text());
}

TEST_CASE("folded output: flamegraph.pl reads names with semicolons or a final number") {
  Workspace workspace;
  workspace.write("in.txt",
                  "a;b 1 1.0: 7 cycles:\n\t10 stub 12 (/opt/demo)\n\t20 x;y (/opt/demo)\n");
  workspace.convert("-o out.folded in.txt");
  CHECK(split(workspace.read("out.folded"), ';').size() == 3);
  CHECK_CONTAINS(flame_graph(workspace, "out.folded"), "<title>all (7 samples");
}

}  // namespace test::folded_writer
