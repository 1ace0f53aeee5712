#include <algorithm>

#include "support/chain_program.h"
#include "support/prelude.h"
#include "support/script_text.h"

namespace test::passes_merge {

// Writes a.txt, b.xml and c.pprof, and gives the sum of their stacks.
Folded write_three_profiles(Workspace& workspace, std::uint32_t seed) {
  Folded sum;
  for (const std::string name : {"a", "b", "c"}) {
    const Folded stacks = random_stacks(seed++, 5, 40, 5);
    workspace.write(name + ".txt", script_text(stacks));
    for (const auto& [stack, weight] : stacks.stacks) {
      sum.stacks[stack] += weight;
    }
  }
  workspace.convert("b.txt -o b.xml");
  workspace.convert("c.txt -o c.pprof");
  return sum;
}

TEST_CASE("merge: neither the order nor the grouping of the inputs matters") {
  for (const std::uint32_t seed : {10, 20, 30}) {
    INFO("seed ", seed);
    Workspace workspace;
    const Folded sum = write_three_profiles(workspace, seed);
    Strings inputs = {"a.txt", "b.xml", "c.pprof"};
    do {
      INFO(join(inputs, " "));
      CHECK(to_folded(workspace, join(inputs, " ")).text() == sum.text());
      workspace.convert(inputs[0] + " " + inputs[1] + " -o pair.pprof -o pair.xml");
      CHECK(to_folded(workspace, "pair.pprof " + inputs[2]).text() == sum.text());
      CHECK(to_folded(workspace, inputs[2] + " pair.xml").text() == sum.text());
    } while (std::next_permutation(inputs.begin(), inputs.end()));

    const Callgrind graph = to_callgrind(workspace, join(inputs, " "));
    CHECK(graph.events == Strings{"cycles", "cycles_samples"});
    for (const Callgrind::Function& function : graph.functions) {
      if (!is_stand_in(function.name)) {
        INFO(function.name);
        CHECK(function.inclusive() == sum.inclusive(function.name));
      }
    }
  }
}

TEST_CASE("merge: events match by name, whatever their order") {
  Workspace workspace;
  const auto sample = [](const std::string& weighed_event) {
    return "demo 1 1.0: " + weighed_event + ":\n\t10 work (/opt/demo)\n\n";
  };
  workspace.write("a.txt", sample("1 cycles") + sample("20 faults"));
  workspace.write("b.txt", sample("300 misses") + sample("4000 cycles"));
  const XmlProfile merged = to_xml(workspace, "a.txt b.txt");
  CHECK(merged.total("cycles") == 4001);
  CHECK(merged.total("cycles_samples") == 2);
  CHECK(merged.total("faults") == 20);
  CHECK(merged.total("misses") == 300);
}

TEST_CASE("merge: modules match by build id, not by path or load address") {
  Workspace workspace;
  const auto record_at = [&](const std::string& binary, const ChainAddresses& addresses,
                             std::uint64_t bias, const std::string& output) {
    PerfDataBuilder builder;
    builder.comm("chain");
    builder.map_binary(workspace, binary, bias);
    builder.sample(addresses.sample(5, bias));
    workspace.write("perf.data", builder.file());
    workspace.convert("-o " + output);
  };
  const ChainAddresses addresses = build_chain(workspace, "g++ -O2 -g -pie -fPIE");
  workspace.must("cp chain renamed");
  record_at("chain", addresses, 0x550000000000, "a.pprof");
  record_at("renamed", addresses, 0x560000000000, "b.xml");
  record_at("chain", build_chain(workspace, "g++ -O1 -g -pie -fPIE"), 0x550000000000, "c.pprof");

  CHECK(to_xml(workspace, "a.pprof b.xml").mappings.size() == 1);
  CHECK(to_callgrind(workspace, "a.pprof b.xml").function("geo::spin<long>").self[0] == 10);
  CHECK(to_xml(workspace, "a.pprof c.pprof").mappings.size() == 2);
  CHECK(to_folded(workspace, "a.pprof b.xml c.pprof").self(kChain) == 15);
}

TEST_CASE("merge: callgrind files add their costs and call counts, also to stacks") {
  Workspace workspace;
  workspace.write("a.cg", "events: Ir\nfl=a.c\nfn=main\n1 1\ncfn=f\ncalls=3 5\n2 9\nfn=f\n5 9\n");
  const Callgrind twice = to_callgrind(workspace, "a.cg a.cg");
  CHECK(twice.function("main").inclusive() == 20);
  CHECK(twice.function("f").times_called == 6);

  workspace.write("b.txt", script_text(parse_folded("demo;other 100\n")));
  for (const std::string inputs : {"a.cg b.txt", "b.txt a.cg"}) {
    const Callgrind mixed = to_callgrind(workspace, inputs);
    CHECK(mixed.total(mixed.column("Ir")) == 10);
    CHECK(mixed.total(mixed.column("cycles")) == 100);
    CHECK(to_xml(workspace, inputs).total("Ir") == 10);
  }
}

TEST_CASE("merge: more inputs than may be open at once") {
  Workspace workspace;
  workspace.must("for i in $(seq 200); do echo \"main;f$((i % 2)) $i\" >$i.folded; done");
  CHECK(workspace.must("ulimit -n 64 && inlinegrind -f folded *.folded") ==
        "main;f0 10100\nmain;f1 10000\n");
}

TEST_CASE("merge: one bad input fails the run and is named") {
  Workspace workspace;
  workspace.write("good.folded", "main;f 1\n");
  workspace.write("bad.bin", "\x01\x02 what is this?");
  const Result result = workspace.inlinegrind("good.folded bad.bin -o out.cg");
  CHECK(result.status == 1);
  CHECK_CONTAINS(result.err, "error: bad.bin: unknown format");
  CHECK_FALSE(workspace.exists("out.cg"));
}

}  // namespace test::passes_merge
