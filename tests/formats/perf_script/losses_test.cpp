#include "support/prelude.h"

// What text leaves out, defers, or says that it lost.
namespace test::script_losses {

const std::string kSample = "demo 412 10.500000: 7 cycles:\n\t4005d0 work (/opt/demo)\n\n";

TEST_CASE("perf script text: without periods a clock's samples are no nanoseconds") {
  Workspace workspace;
  workspace.write("task.txt", "demo 412 task-clock:u:  4005d0 work (/opt/demo)\n");
  for (const std::string& file : {quoted_input("no-periods.txt"), std::string("task.txt")}) {
    CHECK(to_xml(workspace, file).sample_types.at(0).unit == "count");
    CHECK_LACKS(workspace.inlinegrind("-f folded " + file).err, "nanosecond");
  }
  CHECK_CONTAINS(workspace.inlinegrind("-f folded " + quoted_input("no-periods.txt")).err,
                 "4 samples");
  workspace.write("timed.txt", replace_all(kSample, "cycles", "cpu-clock"));
  CHECK(to_xml(workspace, "timed.txt").sample_types.at(0).unit == "nanoseconds");
}

TEST_CASE("perf script text: errors of the trace decoder are a loss") {
  Workspace workspace;
  workspace.write("in.txt", kSample +
                                " instruction trace error type 1 cpu 3 pid 412 tid 412 ip 0x10 "
                                "code 5: Failed to get instruction\n" +
                                kSample);
  for (const auto& text : {std::pair<std::string, std::string>{"in.txt", "Failed to get"},
                           {quoted_input("lost-trace.txt"), "in 2 places"}}) {
    const Result result = workspace.inlinegrind("-f folded " + text.first);
    CHECK(result.status == 0);
    CHECK_CONTAINS(result.err, "warning");
    CHECK_CONTAINS(result.err, text.second);
    CHECK(workspace.inlinegrind("--strict --tolerance 50 -f folded " + text.first).status == 1);
  }
}

TEST_CASE("perf script text: lost records are said in proportion") {
  Workspace workspace;
  const std::string lost = "demo 412 10.600000: PERF_RECORD_LOST lost 1\n";
  workspace.write("few.txt", kSample + kSample + kSample + lost);
  CHECK_CONTAINS(workspace.inlinegrind("-f folded few.txt").err, "1 sample (25.0%) lost");
  workspace.must("for _ in $(seq 66); do head -n 9 few.txt; done | cat - few.txt >many.txt");
  const Result result = workspace.inlinegrind("-f folded many.txt");
  CHECK_CONTAINS(result.err, "0.5% lost");
  CHECK_LACKS(result.err, "warning");
  CHECK(workspace.inlinegrind("--strict -f folded many.txt").status == 1);
}

TEST_CASE("perf script text: a deferred stack completes the samples of its thread and cookie") {
  Workspace workspace;
  CHECK(workspace.convert("--strict -f folded " + quoted_input("deferred-chain.txt")) ==
        "mill;main;grind;do_thing 1000\n");
  CHECK(to_xml(workspace, quoted_input("deferred-chain.txt")).types() ==
        Strings{"cycles:P", "cycles:P_samples"});

  const auto in_kernel = [](const std::string& header, const std::string& symbol, int cookie) {
    return fmt::format(
        "{} cycles:\n\tffffffff81000010 {} ([kernel.kallsyms])\n\t{} (cookie) "
        "([unknown])\n\n",
        header, symbol, cookie);
  };
  const auto deferred = [](const std::string& header, const std::string& symbol, int cookie) {
    return fmt::format("{} DEFERRED CALLCHAIN [cookie: {}]\n\t5d0 {} (/opt/demo)\n\n", header,
                       cookie, symbol);
  };
  workspace.write("in.txt", in_kernel("a 1 1.0: 1", "k1", 77) + in_kernel("b 2 1.1: 20", "k2", 77) +
                                in_kernel("a 1 1.2: 300", "k3", 77) +
                                deferred("b 2 1.3:", "ub", 77) + deferred("a 1", "ua", 77) +
                                deferred("a 1 1.5:", "stray", 99) +
                                in_kernel("a 1 1.6: 4000", "k4", 78));
  const Result result = workspace.inlinegrind("-f folded in.txt");
  CHECK(result.out == "a;[truncated];k4 4000\na;ua;k1 1\na;ua;k3 300\nb;ub;k2 20\n");
  CHECK_CONTAINS(result.err, "deferred");
  CHECK(workspace.convert("-f folded --time 1.05,1.15 in.txt") == "b;ub;k2 20\n");
}

TEST_CASE("perf script text: a cut-off stack has one name in XML, and advice only if it matters") {
  Workspace workspace;
  const std::string cut = read_file(test_input("cut-off.txt"));
  workspace.write("half.txt", cut + kSample);
  workspace.write("little.txt", cut + replace_all(kSample, " 7 ", " 7000 "));
  for (const std::string& file : {quoted_input("cut-off.txt"), std::string("little.txt")}) {
    const XmlProfile profile = to_xml(workspace, file);
    const auto& root = profile.locations.at(profile.samples.at(0).location_ids.back());
    CHECK(profile.functions.at(root.lines.at(0).function_id).name == "[truncated]");
    CHECK(profile.functions.at(root.lines.at(0).function_id).system_name == "[truncated]");
  }
  CHECK_CONTAINS(workspace.inlinegrind("-f folded half.txt").err, "--call-graph dwarf,");
  CHECK_LACKS(workspace.inlinegrind("-f folded little.txt").err, "--call-graph");
}

}  // namespace test::script_losses
