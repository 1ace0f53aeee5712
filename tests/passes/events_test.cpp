#include <algorithm>

#include "support/placed_stacks.h"
#include "support/prelude.h"

namespace test::passes_events {

std::string sample(int period, const std::string& event, const std::string& function = "work") {
  return fmt::format("demo 1 1.0: {} {}:\n\t10 {} (/opt/demo)\n\n", period, event, function);
}

TEST_CASE("hybrid CPUs: in text the sum comes first, and each kind of core can be chosen") {
  Workspace workspace;
  const std::string file = quoted_input("hybrid-cpu.txt");
  CHECK(to_folded(workspace, file).text() == "mill;main;grind 99000\nmill;main;load_config 1000\n");
  CHECK(to_folded(workspace, file + " --weight samples").total() == 4);
  CHECK(to_folded(workspace, file + " --event-filter cycles").total() == 100000);
  CHECK(to_folded(workspace, file + " --event-filter cpu_atom/cycles/P").total() == 1000);
  CHECK(to_folded(workspace, file + " --event-filter cpu_core/cycles/P").total() == 99000);
  CHECK(to_callgrind(workspace, file).total(0) == 100000);
}

TEST_CASE("hybrid CPUs: perf.data with three kinds of core and two events") {
  Workspace workspace;
  std::vector<PerfEvent> events;
  for (const std::string name : {"cycles", "instructions"}) {
    for (const std::string core : {"a55", "a78", "x1"})
      events.push_back({.name = fmt::format("armv8_cortex_{}/{}/u", core, name)});
  }
  PerfDataBuilder builder(events);
  for (std::size_t event = 1; event < events.size(); ++event)
    builder.sample({.ip = 0x1000, .period = std::uint64_t{1} << event, .event = event});
  workspace.write("perf.data", builder.file());
  const XmlProfile profile = to_xml(workspace, "");
  CHECK(profile.types().at(0) == "cycles:u");
  CHECK(profile.default_sample_type == "cycles:u");
  CHECK(profile.total("cycles:u") == 2 + 4);
  CHECK(profile.total("instructions:u") == 8 + 16 + 32);
  CHECK(profile.total("instructions:u_samples") == 3);
  CHECK(profile.total("armv8_cortex_a78/instructions/u") == 16);
}

TEST_CASE("hybrid CPUs: a sum counts once in merges and comparisons, and one kind needs none") {
  Workspace workspace;
  workspace.write("both", sample(1, "cpu_atom/cycles/") + sample(2, "cpu_core/cycles/"));
  workspace.write("core", sample(40, "cpu_core/cycles/"));
  workspace.write("plain", sample(500, "cycles"));
  workspace.convert("both -o both.xml");
  CHECK(to_folded(workspace, "both.xml").total() == 3);
  Strings inputs = {"both", "both.xml", "core", "plain"};
  for (std::size_t turn = 0; turn < inputs.size(); ++turn) {
    std::ranges::rotate(inputs, inputs.begin() + 1);
    CHECK(to_folded(workspace, join(inputs, " ")).total() == 546);
  }
  CHECK(workspace.convert("-f folded both --base core") == "demo;work 40 3\n");
  CHECK(workspace.convert("-f folded core --base plain") == "demo;work 500 40\n");
  CHECK(to_xml(workspace, "core").types() ==
        Strings{"cpu_core/cycles/", "cpu_core/cycles/_samples"});
  CHECK(to_xml(workspace, "core core").default_sample_type == "cpu_core/cycles/");
}

TEST_CASE("merge: the order of the inputs does not choose the event") {
  Workspace workspace;
  CHECK(to_folded(workspace, quoted_input("merge-x.txt") + " " + quoted_input("merge-y.txt"))
            .total() == 107);
  CHECK(to_folded(workspace, quoted_input("merge-y.txt") + " " + quoted_input("merge-x.txt"))
            .total() == 107);

  workspace.write("a", sample(1, "misses") + sample(10, "cycles"));
  workspace.write("b", sample(2, "misses") + sample(20, "cycles"));
  workspace.write("c.txt", sample(40, "cycles") + sample(4, "misses"));
  workspace.convert("c.txt -o c.pprof");
  for (const std::string order : {"a b c.pprof", "c.pprof a b", "b c.pprof a"}) {
    CHECK(to_folded(workspace, order).total() == 7);
    CHECK(to_callgrind(workspace, order).events.at(0) == "misses");
  }
  CHECK(to_folded(workspace, "a c.pprof").total() == to_folded(workspace, "c.pprof a").total());
}

TEST_CASE("merge: units of one kind are converted, and others refused") {
  Workspace workspace;
  for (const std::string& order :
       {quoted_input("unit-ms.pb.gz") + " " + quoted_input("unit-ns.pb.gz"),
        quoted_input("unit-ns.pb.gz") + " " + quoted_input("unit-ms.pb.gz")}) {
    CHECK(to_folded(workspace, order).text() == "main;quick 100000000\nmain;slow 900000000\n");
  }
  workspace.write("kb", placed_stacks({{"f", 3}}, {.event = "space", .unit = "kilobytes"}));
  workspace.write("b", placed_stacks({{"f", 1000}}, {.event = "space", .unit = "bytes"}));
  workspace.write("s", placed_stacks({{"f", 1}}, {.event = "space", .unit = "seconds"}));
  CHECK(to_folded(workspace, "kb b kb").total() == 7144);
  CHECK(workspace.convert("-f folded kb --base b") == "f 1000 3072\n");
  CHECK(workspace.convert("-f folded b --base kb") == "f 3072 1000\n");
  const Result refused = workspace.inlinegrind("-f folded b s");
  CHECK(refused.status == 1);
  CHECK_CONTAINS(refused.err, "seconds");
}

TEST_CASE("events: a thousand, each with stacks of its own, keep their costs") {
  Workspace workspace;
  std::string text;
  for (int event = 1; event <= 1000; ++event) {
    text += sample(event, fmt::format("e{}", event), fmt::format("f{}", event)) +
            sample(1, fmt::format("e{}", event));
  }
  workspace.write("in.txt", text);
  CHECK(to_folded(workspace, "in.txt --event-filter e777").text() ==
        "demo;f777 777\ndemo;work 1\n");
}

}  // namespace test::passes_events
