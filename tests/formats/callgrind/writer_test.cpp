#include <algorithm>

#include "support/chain_program.h"
#include "support/prelude.h"
#include "support/script_text.h"
#include "support/viewers.h"

namespace test::callgrind_writer {

Callgrind convert_stacks(Workspace& workspace, const Folded& stacks,
                         const std::string& options = "") {
  workspace.write("in.txt", script_text(stacks));
  workspace.convert("-o out.cg in.txt " + options);
  return parse_callgrind(workspace.read("out.cg"));
}

void check_exact_costs(const Callgrind& graph, const Folded& stacks) {
  std::map<std::string, std::uint64_t> inclusive;
  std::map<std::string, std::uint64_t> self;
  for (const auto& [stack, weight] : stacks.stacks) {
    const Strings frames = split(stack, ';');
    self[frames.back()] += weight;
    for (const std::string& name : std::set<std::string>(frames.begin(), frames.end())) {
      inclusive[name] += weight;
    }
  }
  CHECK(graph.is_acyclic());
  CHECK(graph.summary.at(0) == stacks.total());
  CHECK(graph.total() == stacks.total());
  std::size_t plain = 0;
  for (const Callgrind::Function& function : graph.functions) {
    INFO(function.name);
    CHECK(function.inclusive() <= graph.summary[0]);
    CHECK(function.self[0] == self[function.name]);
    if (!is_stand_in(function.name)) {
      ++plain;
      CHECK(function.inclusive() == inclusive[function.name]);
    }
  }
  CHECK(plain == inclusive.size());
}

TEST_CASE("callgrind output: random stacks give an acyclic graph with exact costs") {
  Workspace workspace;
  for (std::uint32_t seed = 1; seed <= 24; ++seed) {
    INFO("seed ", seed);
    const Folded stacks = random_stacks(seed, 1 + seed * seed / 4, 10 * seed, 2 + seed);
    check_exact_costs(convert_stacks(workspace, stacks), stacks);
  }
}

TEST_CASE("callgrind output: costs stay exact when thousands of functions form one cycle") {
  Workspace workspace;
  const Folded stacks = random_stacks(1, 3000, 3000, 8);
  check_exact_costs(convert_stacks(workspace, stacks), stacks);
}

TEST_CASE("callgrind output: callgrind_annotate shows exact costs for recursive stacks") {
  Workspace workspace;
  const Folded stacks = random_stacks(7, 12, 200, 10);
  const Callgrind graph = convert_stacks(workspace, stacks);
  auto inclusive = annotated_costs(workspace, "out.cg", true);
  auto self = annotated_costs(workspace, "out.cg", false);
  for (int number = 0; number < 12; ++number) {
    const std::string name = fmt::format("f{}", number);
    const std::string row = graph.function(name).file + ":" + name;
    CHECK(inclusive[row] == stacks.inclusive(name));
    CHECK(self[row] == stacks.self(name));
  }
}

TEST_CASE("callgrind output: a repeated entry goes to a stand-in once a sample") {
  Workspace workspace;
  const Callgrind graph = convert_stacks(workspace, parse_folded("demo;f;g;f;g;f;leaf 5\n"));
  const Callgrind::Function& stand_in = graph.function("f'2 (from g)");
  CHECK(stand_in.inclusive() == 5);
  CHECK(stand_in.calls.empty());
  CHECK(stand_in.object == graph.function("f").object);
  CHECK(graph.calls("g", "f'2 (from g)").size() == 1);
  CHECK(graph.calls("f", "leaf").at(0).costs[0] == 5);
}

TEST_CASE("callgrind output: the lightest edge of a cycle across samples is the one split") {
  Workspace workspace;
  const Callgrind graph = convert_stacks(workspace, parse_folded("demo;f;g 90\ndemo;g;f 10\n"));
  CHECK(graph.calls("f", "g").at(0).costs[0] == 90);
  CHECK(graph.calls("g", "f").empty());
  CHECK(graph.calls("g", "f'2 (from g)").at(0).costs[0] == 10);
  CHECK(graph.calls("g'2 (calling f)", "f").at(0).costs[0] == 10);
}

TEST_CASE("callgrind output: --recursion cycles writes plain edges") {
  Workspace workspace;
  const Callgrind graph =
      convert_stacks(workspace, parse_folded("demo;f;g;f 5\n"), "--recursion cycles");
  CHECK(graph.functions.size() == 3);
  CHECK(graph.calls("g", "f").at(0).costs[0] == 5);
  CHECK(graph.total() == 5);
}

TEST_CASE("callgrind output: the header names each event's periods and samples") {
  Workspace workspace;
  workspace.write("in.txt",
                  "demo 1 1.0: 7 cpu-clock:u:\n\t10 f (/opt/demo)\n\n"
                  "demo 1 1.1: 8 cpu-clock:u:\n\t10 f (/opt/demo)\n\n"
                  "demo 1 1.2: 9 9p/x=1/:\n\t10 f (/opt/demo)\n\n"
                  "demo 1 1.3: 4 cpu_clock-u:\n\t10 f (/opt/demo)\n\n");
  const std::string text = workspace.convert("-o - in.txt");
  const Callgrind graph = parse_callgrind(text);
  CHECK(text.starts_with("# callgrind format\n"));
  CHECK(graph.summary == Callgrind::Costs{15, 2, 9, 1, 4, 1});
  CHECK(graph.calls("demo", "f").at(0).count > 0);
  CHECK_CONTAINS(text, "event: " + graph.events.at(0) + " : cpu-clock:u");
  CHECK(std::set<std::string>(graph.events.begin(), graph.events.end()).size() == 6);
  workspace.write("events", join(graph.events, "\n") + "\n");
  CHECK(workspace.must("grep -cE '^[A-Za-z_][A-Za-z0-9_]*$' events") == "6\n");

  const Strings order = {"version",   "creator", "cmd",    "pid",     "thread", "desc",
                         "positions", "event",   "events", "summary", "totals"};
  CHECK(std::is_sorted(graph.header_order.begin(), graph.header_order.end(),
                       [&](const std::string& left, const std::string& right) {
                         return std::find(order.begin(), order.end(), left) <
                                std::find(order.begin(), order.end(), right);
                       }));
}

TEST_CASE("callgrind output: namesakes get distinct names and odd names stay readable") {
  Workspace workspace;
  workspace.write("in.txt",
                  "demo 1 1.0: 7 cycles:\n\t10 init (/opt/a/lib.so)\n\t20 (1) odd (/opt/demo)\n\n"
                  "demo 1 1.1: 8 cycles:\n\t10 init (/opt/b/lib.so)\n\t30 demo (/opt/demo)\n\n");
  workspace.convert("-o out.cg in.txt");
  const Callgrind graph = parse_callgrind(workspace.read("out.cg"));
  std::set<std::string> names;
  for (const Callgrind::Function& function : graph.functions) {
    names.insert(function.name);
  }
  CHECK(graph.functions.size() == 5);
  CHECK(names.size() == 5);
  CHECK(graph.function("(1) odd").inclusive() == 7);
  check_kcachegrind_loads(workspace, "out.cg");
}

TEST_CASE("callgrind output: positions are ELF addresses and a call sits on its instruction") {
  Workspace workspace;
  constexpr std::uint64_t kBias = 0x555500000000;
  const ChainAddresses addresses = build_chain(workspace, "g++ -O2 -g -pie -fPIE");
  PerfDataBuilder builder;
  builder.map_binary(workspace, "chain", kBias);
  builder.sample(addresses.sample(7, kBias));
  builder.sample(addresses.sample(8, kBias));
  workspace.write("perf.data", builder.file());

  const Callgrind graph = to_callgrind(workspace, "");
  CHECK(graph.headers.find("positions")->second == "instr line");
  const Callgrind::Call call = graph.calls("geo::Runner::run", "geo::work").at(0);
  CHECK(call.at.address == addresses.call);
  CHECK(call.count == 2);
  CHECK(call.costs == Callgrind::Costs{15, 2});
  const Callgrind::Function& spin = graph.function("geo::spin<long>");
  CHECK(spin.object == workspace.path("chain"));
  CHECK(spin.file == workspace.path("chain.cpp"));
  CHECK(spin.costs.at(0).at.address == addresses.hot);
  CHECK(spin.costs.at(0).at.line == line_of(test_program("chain.cpp"), "the hot line"));
}

}  // namespace test::callgrind_writer
