#include <algorithm>
#include <random>

#include "support/chain_program.h"
#include "support/listing.h"
#include "support/pprof.h"
#include "support/prelude.h"
#include "support/script_text.h"
#include "support/symbolizer.h"
#include "support/viewers.h"

namespace test::round_trip {

// Each has a meaning in one of the formats.
const Strings kAwkwardNames = {"std::map<K, V>::operator[]",
                               "a&b<c>\"d\"'e'",
                               "]]><!--",
                               "&amp",
                               "(1) compressed",
                               "fn=main",
                               "# comment",
                               "back\\slash\\x41",
                               "gr\u00fc\u00dfe \u65e5\u672c",
                               "not\xff\xc3utf8",
                               "bell\x07\x1b[0m",
                               "two  blanks",
                               "f'2",
                               "%s{}%n",
                               std::string(5000, 'x')};

Folded awkward_stacks(std::uint32_t seed) {
  std::mt19937 random(seed);
  Folded folded;
  for (int count = 0; count < 60; ++count) {
    std::string stack = "root";
    for (auto depth = random() % 8; depth > 0; --depth) {
      stack += ";" + kAwkwardNames[random() % kAwkwardNames.size()];
    }
    folded.stacks[stack] += 1 + (std::uint64_t{random()} << (random() % 24));
  }
  return folded;
}

// Text outputs spell control characters and bad UTF-8 as \xNN.
Folded as_spelled(const Folded& stacks) {
  const std::string text = replace_all(stacks.text(), "\xff\xc3", "\\xff\\xc3");
  return parse_folded(replace_all(text, "\x07\x1b", "\\x07\\x1b"));
}

TEST_CASE("round trip: folded, XML and pprof keep random stacks, names and weights") {
  for (std::uint32_t seed = 1; seed <= 8; ++seed) {
    INFO("seed ", seed);
    Workspace workspace;
    const Folded stacks = awkward_stacks(seed);
    workspace.write("in.folded", stacks.text());
    workspace.write("independent.pprof", pprof_of(stacks));
    workspace.convert("in.folded -o out.xml -o out.pprof -o out.folded");
    workspace.convert("out.xml -o via-xml.pprof");
    workspace.convert("out.pprof -o via-pprof.xml");
    for (const std::string name : {"out.folded", "out.xml", "out.pprof", "via-xml.pprof",
                                   "via-pprof.xml", "independent.pprof"}) {
      INFO(name);
      CHECK(to_folded(workspace, name).stacks == as_spelled(stacks).stacks);
    }
    check_matches_schema(workspace, "via-pprof.xml");
    CHECK(to_callgrind(workspace, "out.xml").total() == stacks.total());
  }
}

TEST_CASE("round trip: separators within a name cannot forge lines or frames") {
  Workspace workspace;
  workspace.write("in.pprof", replace_all(pprof_of(parse_folded("main;a@fn=b@1 9!c 5\n")),
                                          "a@fn=b@1 9!c", "a\nfn=b\n1 9;c"));
  const Folded folded = to_folded(workspace, "in.pprof");
  REQUIRE(folded.stacks.size() == 1);
  CHECK(split(folded.stacks.begin()->first, ';').size() == 2);
  CHECK(to_callgrind(workspace, "in.pprof").total() == 5);
  workspace.convert("in.pprof -o out.xml");
  CHECK(to_folded(workspace, "out.xml").stacks == folded.stacks);
}

TEST_CASE("round trip: XML and pprof keep lines, addresses, modules and labels") {
  Workspace workspace;
  construct_chain_recording(workspace, build_chain(workspace));
  workspace.convert("-o first.xml -o first.pprof");
  workspace.must("rm chain");
  const auto describe = [](const XmlProfile& profile) {
    std::string text = join(profile.types(), " ") + " " + profile.default_sample_type + "\n";
    for (const XmlProfile::Sample& sample : profile.samples) {
      for (const XmlProfile::Frame& frame : profile.frames(sample)) {
        text += fmt::format("{} {}:{} {} {:x}\n", frame.name, frame.file, frame.line, frame.module,
                            frame.address);
      }
      for (const auto& [key, value] : sample.labels) {
        text += fmt::format("{}={}\n", key, value);
      }
    }
    return text;
  };
  const std::string expected = describe(parse_xml(workspace.read("first.xml")));
  CHECK_CONTAINS(expected, "geo::spin<long>");
  for (const std::string name : {"first.xml", "first.pprof"}) {
    INFO(name);
    CHECK(describe(to_xml(workspace, name)) == expected);
    CHECK(workspace.convert("-f folded " + name) == "chain;" + kChain + " 1\n");
  }
}

TEST_CASE("round trip: a function with lines in two files stays one, and namesakes stay two") {
  Workspace workspace;
  workspace.write("body.inc", "total += value * value;\n");
  workspace.write("a.c",
                  "static int twin(int value) { return value + 1; }\n"
                  "int spread(int value) {\n  int total = twin(value);\n#include \"body.inc\"\n  "
                  "return total;\n}\n");
  workspace.write(
      "b.c",
      "static int twin(int value) { return value + 2; }\nint main(void) { return twin(1); }\n");
  workspace.must("gcc -O0 -g a.c b.c -o demo");
  AddressCounts periods;
  for (const std::string symbol : {"spread", "twin"}) {
    for (const Instruction& instruction : disassemble(workspace, "demo", symbol)) {
      periods[instruction.address] = 1;
    }
  }
  for (const std::string& address :
       lines(workspace.must("nm demo | grep ' twin$' | cut -d' ' -f1"))) {
    periods[from_hex(address)] = 1;
  }
  sample_addresses(workspace, "demo", periods);
  workspace.convert("-o out.xml -o out.pprof");

  for (const std::string input : {"perf.data", "out.xml", "out.pprof"}) {
    INFO(input);
    const Callgrind graph = to_callgrind(workspace, input);
    const Callgrind::Function& spread = graph.function("spread");
    CHECK(spread.file == workspace.path("a.c"));
    CHECK(spread.self[0] == disassemble(workspace, "demo", "spread").size());
    CHECK(std::ranges::any_of(spread.costs, [](const Callgrind::SelfCost& cost) {
      return cost.at.file.ends_with("body.inc");
    }));
    CHECK(graph.has("twin [a.c]"));
    CHECK(graph.has("twin [b.c]"));
  }
}

TEST_CASE("round trip: every reader works with every writer, from a file or a pipe") {
  Workspace workspace;
  const ChainAddresses addresses = build_chain(workspace);
  PerfDataBuilder builder;
  builder.comm("chain");
  builder.map_binary(workspace, "chain");
  builder.sample(addresses.sample(77));
  workspace.write("in.data", builder.file());
  workspace.write("in.txt", script_text(parse_folded("chain;" + kChain + " 77\n")));
  workspace.convert("in.data -o in.cg -o in.xml -o in.pprof -o in.folded");

  for (const std::string input :
       {"in.data", "in.txt", "in.cg", "in.xml", "in.pprof", "in.folded"}) {
    INFO(input);
    workspace.convert(input + " -o o.cg -o o.xml -o o.pprof -o o.folded -o o.report -o o.annotate");
    const Callgrind graph = parse_callgrind(workspace.read("o.cg"));
    CHECK(graph.function("geo::spin<long>").self[0] == 77);
    CHECK(graph.function("drive").inclusive() == 77);
    CHECK(parse_folded(workspace.read("o.folded")).self(kChain) == 77);
    CHECK(parse_xml(workspace.read("o.xml")).samples.at(0).values.at(0) == 77);
    check_matches_schema(workspace, "o.xml");
    CHECK(go_pprof_top(workspace, "o.pprof").at("main").cumulative == 77);
    CHECK_CONTAINS(workspace.read("o.report"), "geo::spin<long>");
    CHECK_CONTAINS(workspace.read("o.annotate"), "geo::");
    CHECK(workspace.must("cat " + input + " | inlinegrind -f folded -") ==
          workspace.read("o.folded"));
  }
}

}  // namespace test::round_trip
