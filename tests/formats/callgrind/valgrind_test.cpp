#include <set>
#include <tuple>

#include "support/prelude.h"
#include "support/valgrind_run.h"
#include "support/viewers.h"

namespace test::callgrind_valgrind {

using CostByName = std::map<std::string, std::uint64_t>;

// The program's self costs, each address given to llvm-symbolizer's innermost frame.
CostByName innermost_costs(Workspace& workspace, const Callgrind& profile) {
  const auto costs = profile.cost_by_address("/halves");
  std::set<std::uint64_t> addresses;
  for (const auto& [address, cost] : costs) {
    addresses.insert(address);
  }
  CostByName sums;
  for (const auto& [address, frames] : llvm_symbolize(workspace, "halves", addresses)) {
    if (frames.front().file.ends_with("two_halves.c")) {
      sums[frames.front().function] += costs.at(address);
    }
  }
  return sums;
}

// Clones for contexts, recursion levels and hosts are added to their function.
CostByName self_costs(const Callgrind& profile) {
  CostByName sums;
  for (const Callgrind::Function& function : profile.functions) {
    if (function.file.ends_with("two_halves.c") && function.self.at(0) != 0) {
      sums[split(without_suffix(function.name), '\'').front()] += function.self[0];
    }
  }
  return sums;
}

// Taken and executed counts by object, source and target.
auto jumps_of(const Callgrind& profile) {
  std::map<std::tuple<std::string, std::uint64_t, std::uint64_t, bool>,
           std::pair<std::uint64_t, std::uint64_t>>
      jumps;
  for (const Callgrind::Function& function : profile.functions) {
    for (const Callgrind::Jump& jump : function.jumps) {
      auto& [taken, executed] =
          jumps[{function.object, jump.at.address, jump.target.address, jump.conditional}];
      taken += jump.taken;
      executed += jump.executed;
    }
  }
  return jumps;
}

// For every function of the input, those of the libraries included.
void check_physical_functions_unchanged(const Callgrind& before, const Callgrind& after) {
  using Figures = std::map<std::string, std::pair<std::uint64_t, Callgrind::Costs>>;
  const auto figures_of = [](const Callgrind& profile) {
    Figures figures;
    for (const Callgrind::Function& function : profile.functions) {
      auto& [calls, inclusive] = figures[function.object + " " + function.name];
      calls += function.times_called;
      inclusive.resize(profile.events.size());
      for (std::size_t event = 0; event < inclusive.size(); ++event) {
        inclusive[event] += function.inclusive(event);
      }
    }
    return figures;
  };
  CHECK(after.events == before.events);
  for (std::size_t event = 0; event < before.events.size(); ++event) {
    CHECK(after.total(event) == before.total(event));
  }
  Figures converted = figures_of(after);
  for (const auto& original : figures_of(before)) {
    INFO(original.first);
    const auto& [name, figures] = original;
    CHECK(converted[name].first == figures.first);
    CHECK(converted[name].second == figures.second);
  }
}

// The names of the functions that can reach themselves.
std::set<std::string> functions_on_cycles(const Callgrind& profile) {
  std::set<std::string> names;
  for (std::size_t start = 0; start < profile.functions.size(); ++start) {
    std::vector<bool> reached(profile.functions.size());
    for (std::vector<std::size_t> pending = {start}; !pending.empty();) {
      const Callgrind::Function& caller = profile.functions[pending.back()];
      pending.pop_back();
      for (const Callgrind::Call& call : caller.calls) {
        if (!reached[call.callee]) {
          reached[call.callee] = true;
          pending.push_back(call.callee);
        }
      }
    }
    if (reached[start]) {
      names.insert(profile.functions[start].name);
    }
  }
  return names;
}

void check_no_new_cycle(const Callgrind& before, const Callgrind& after) {
  const std::set<std::string> recursive = functions_on_cycles(before);
  for (const std::string& name : functions_on_cycles(after)) {
    INFO(name);
    CHECK((recursive.contains(name) || !before.has(name)));
  }
  CHECK(after.is_acyclic() == before.is_acyclic());
}

TEST_CASE("valgrind: hidden functions appear with llvm-symbolizer's self costs") {
  for (const std::string compiler :
       {"gcc -O2 -g", "gcc -O2 -g -no-pie", "clang-19 -O2 -gdwarf-4"}) {
    INFO(compiler);
    Workspace workspace;
    const Callgrind before = profile_two_halves(workspace, "--dump-instr=yes", compiler);
    REQUIRE_FALSE(before.has("hidden_leaf"));
    const Callgrind after = to_callgrind(workspace, "valgrind.cg");

    CHECK(self_costs(after) == innermost_costs(workspace, before));
    CHECK(after.cost_by_address("/halves") == before.cost_by_address("/halves"));
    CHECK(after.function("second_half").self[0] < before.function("second_half").self[0] / 100);
    CHECK(after.function("hidden_loop").inclusive() ==
          after.function("hidden_loop").self[0] + after.function("hidden_leaf").self[0]);
    check_physical_functions_unchanged(before, after);
  }
}

TEST_CASE("valgrind: inline calls are on their lines and real calls leave the innermost frame") {
  Workspace workspace;
  profile_two_halves(workspace);
  const Callgrind after = to_callgrind(workspace, "valgrind.cg");
  for (const auto& [caller, callee, text] :
       {std::tuple{"second_half", "hidden_loop", "  hidden_loop();"},
        {"hidden_loop", "hidden_leaf", "hidden_leaf(i)"},
        {"hidden_caller", "called_step", "called_step(i)"}}) {
    const std::string statement = text;
    INFO(statement);
    const std::vector<Callgrind::Call> calls = after.calls(caller, callee);
    REQUIRE_FALSE(calls.empty());
    for (const Callgrind::Call& call : calls) {
      CHECK(call.at.line == line_of(test_program("two_halves.c"), statement));
      CHECK(call.count > 0);
    }
  }
  CHECK(after.calls("second_half", "called_step").empty());
  CHECK(after.calls("hidden_caller", "called_step").at(0).count == 250);
  CHECK(after.function("hidden_leaf").times_called == 1000);
  CHECK(after.function("hidden_loop").times_called == 1);
  CHECK_CONTAINS(workspace.must("inlinegrind -o - valgrind.cg | grep '^desc:'"), "estimate");
}

TEST_CASE("valgrind: events, totals, calls, jumps and inclusive costs stay as they were") {
  Workspace workspace;
  const Callgrind before = profile_two_halves(
      workspace, "--dump-instr=yes --collect-jumps=yes --cache-sim=yes --branch-sim=yes");
  workspace.convert("valgrind.cg -o inlined.cg");
  const Callgrind after = parse_callgrind(workspace.read("inlined.cg"));
  REQUIRE(before.events.size() > 10);
  check_physical_functions_unchanged(before, after);
  CHECK(jumps_of(before).size() > 100);
  CHECK(jumps_of(after) == jumps_of(before));
  CHECK(after.headers.find("cmd")->second == "./halves");
  check_kcachegrind_loads(workspace, "inlined.cg");
}

TEST_CASE("valgrind: callgrind_annotate gives the same totals before and after") {
  Workspace workspace;
  profile_two_halves(workspace);
  workspace.convert("valgrind.cg -o inlined.cg");
  const CostByName before = annotated_costs(workspace, "valgrind.cg", true);
  const CostByName after = annotated_costs(workspace, "inlined.cg", true);
  CHECK(after.at("PROGRAM TOTALS") == before.at("PROGRAM TOTALS"));
  const std::string file = workspace.path("two_halves.c") + ":";
  for (const std::string name : {"main", "first_half", "second_half", "called_step", "top"}) {
    CHECK(after.at(file + name) == before.at(file + name));
  }
  CHECK(after.at(file + "hidden_leaf") > 1000);
}

TEST_CASE("valgrind: a helper that would close a cycle becomes a node for each host") {
  Workspace workspace;
  const Callgrind before = profile_two_halves(workspace);
  const Callgrind after = to_callgrind(workspace, "valgrind.cg");
  check_no_new_cycle(before, after);
  const std::set<std::string> recursive = functions_on_cycles(after);
  std::size_t relays = 0;
  for (const Callgrind::Function& function : after.functions) {
    if (without_suffix(function.name) == "relay") {
      ++relays;
      CHECK_FALSE(recursive.contains(function.name));
    }
  }
  CHECK(relays == 2);
}

TEST_CASE("valgrind: converting the result again changes nothing") {
  for (const std::string options : {"--dump-instr=yes --collect-jumps=yes", ""}) {
    INFO(options);
    Workspace workspace;
    profile_two_halves(workspace, options);
    workspace.convert("valgrind.cg -o once.cg");
    workspace.convert("once.cg -o twice.cg");
    CHECK(workspace.run("diff once.cg twice.cg | head -20").out == "");
  }
}

TEST_CASE("valgrind: recursion levels and separated callers keep their names") {
  Workspace workspace;
  const Callgrind before = profile_two_halves(workspace, "--dump-instr=yes --separate-callers=2");
  REQUIRE(before.has("called_step'second_half'main"));
  const Callgrind after = to_callgrind(workspace, "valgrind.cg");
  check_physical_functions_unchanged(before, after);
  check_no_new_cycle(before, after);
  CHECK(self_costs(after) == innermost_costs(workspace, before));
}

TEST_CASE("valgrind: without addresses what is certain is kept and the remedy is named") {
  Workspace workspace;
  const CostByName exact = innermost_costs(workspace, profile_two_halves(workspace));
  const Callgrind before = profile_two_halves(workspace, "");
  const Result result = workspace.inlinegrind("valgrind.cg -o -");
  CHECK_CONTAINS(result.err, "--dump-instr=yes");
  CHECK_CONTAINS(result.err,
                 "% of the self cost is on lines whose inlined functions are ambiguous");

  const Callgrind after = parse_callgrind(result.out);
  check_physical_functions_unchanged(before, after);
  check_no_new_cycle(before, after);
  CostByName found = self_costs(after);
  CHECK(found["hidden_leaf"] > exact.at("hidden_leaf") * 9 / 10);
  for (const std::string name : {"hidden_leaf", "hidden_caller", "count_level"}) {
    CHECK(found[name] <= exact.at(name));
  }
}

TEST_CASE("valgrind: the default output never replaces the input") {
  Workspace workspace;
  profile_two_halves(workspace);
  const std::string original = workspace.read("valgrind.cg");
  workspace.write("callgrind.out.1234", original);
  const std::string first = trim(workspace.convert("callgrind.out.1234"));
  CHECK_FALSE(first.starts_with("callgrind.out.1234"));
  CHECK(workspace.read("callgrind.out.1234") == original);
  CHECK(parse_callgrind(workspace.read(first)).has("hidden_leaf"));
  CHECK(trim(workspace.convert(first)) != first);
}

TEST_CASE("valgrind: a binary that changed or is not wanted leaves the profile as it was") {
  Workspace workspace;
  const Callgrind before = profile_two_halves(workspace);
  for (const std::string option : {"--no-inline", "--no-binaries"}) {
    CHECK(self_costs(to_callgrind(workspace, option + " valgrind.cg")) == self_costs(before));
  }
  compile(workspace, "gcc -O0 -g", "two_halves.c", "halves");
  const Result changed = workspace.inlinegrind("valgrind.cg -o -");
  CHECK_CONTAINS(changed.err, workspace.path("halves") + " does not match");
  CHECK(self_costs(parse_callgrind(changed.out)) == self_costs(before));

  workspace.must("rm halves");
  const Result missing = workspace.inlinegrind("valgrind.cg -o -");
  CHECK_CONTAINS(missing.err, workspace.path("halves") + ", which is not at hand");
  CHECK(self_costs(parse_callgrind(missing.out)) == self_costs(before));
}

TEST_CASE("valgrind: estimated stacks hold the inlined functions and exact self costs") {
  Workspace workspace;
  const Callgrind before = profile_two_halves(workspace);
  const CostByName exact = innermost_costs(workspace, before);
  const Folded folded = to_folded(workspace, "valgrind.cg");
  CHECK(folded.total() == before.total());
  CHECK(folded.self("main;second_half;hidden_loop;hidden_leaf") == exact.at("hidden_leaf"));
  CHECK(folded.self("called_step") == exact.at("called_step"));
  CHECK(folded.self("second_half;hidden_caller;called_step") == exact.at("called_step") / 5);
}

}  // namespace test::callgrind_valgrind
