#include "support/chain_program.h"
#include "support/prelude.h"
#include "support/script_text.h"

namespace test::passes_filter {

// Each sample has a period of one bit, so that a total tells which were kept.
const std::string kSamples =
    "app 10/10 [000] 1.000000: 1 cycles:\n\t10 a (/opt/demo)\n\n"
    "io pool 10/11 [001] 2.000000: 2 cycles:\n\t10 a (/opt/demo)\n\n"
    "app 20/20 [001] 3.000000: 4 cycles:\n\t10 a (/opt/demo)\n\n"
    "other 30/31 [002] 4.000000: 8 cycles:\n\t10 a (/opt/demo)\n\n";

const std::string kStacks =
    "demo;main;parse;std::sort;less 1\n"
    "demo;main;parse;std::sort;std::swap 2\n"
    "demo;main;parse 4\n"
    "demo;main;render;std::fill 8\n";

TEST_CASE("selection: by process, thread, name, CPU and time") {
  Workspace workspace;
  workspace.write("in.txt", kSamples);
  const std::map<std::string, std::uint64_t> totals = {
      {"--only-pid 10", 3},         {"--only-pid 10,30", 11},
      {"--only-tid 11", 2},         {"--only-comm app", 5},
      {"--only-comm 'io pool'", 2}, {"--only-cpu 1", 6},
      {"--time 1.5,3.5", 6},        {"--time 2.5,", 12},
      {"--time ,2.5", 3},           {"--only-comm app --only-cpu 1", 4}};
  for (const auto& expected : totals) {
    INFO(expected.first);
    CHECK(to_folded(workspace, "in.txt " + expected.first).total() == expected.second);
  }
  CHECK(workspace.inlinegrind("in.txt --only-pid 99").status == 1);
  for (const std::string bad : {"--only-pid abc", "--time 3,1", "--time soon"}) {
    INFO(bad);
    CHECK(workspace.inlinegrind("in.txt " + bad).status == 2);
  }
}

TEST_CASE("selection: perf.data, and the labels of XML and pprof") {
  Workspace workspace;
  PerfDataBuilder builder;
  builder.comm("app", 10);
  builder.comm("pool", 10, 11);
  builder.comm("other", 20);
  builder.set_time(1'000'000'000);
  builder.sample({.ip = 0x1000, .period = 1, .pid = 10});
  builder.set_time(2'000'000'000);
  builder.sample({.ip = 0x1000, .period = 2, .pid = 10, .tid = 11});
  builder.sample({.ip = 0x1000, .period = 4, .pid = 20});
  workspace.write("perf.data", builder.file());
  workspace.convert("-o in.xml -o in.pprof");
  CHECK(to_folded(workspace, "--time 1.5,2.5").total() == 6);
  for (const std::string input : {"perf.data", "in.xml", "in.pprof"}) {
    INFO(input);
    CHECK(to_folded(workspace, input + " --only-pid 10").total() == 3);
    CHECK(to_folded(workspace, input + " --only-tid 11").total() == 2);
    CHECK(to_folded(workspace, input + " --only-comm other").total() == 4);
  }
}

TEST_CASE("selection: one that the input cannot answer is an error") {
  Workspace workspace;
  construct_chain_recording(workspace, build_chain(workspace));
  workspace.convert("-o in.pprof");
  workspace.write("in.folded", kStacks);
  workspace.write("in.cg", "events: Ir\nfn=f\n1 1\n");
  workspace.write("in.txt", "app 10 1.0: 1 cycles:\n\t10 a (/opt/demo)\n\n");
  for (const std::string request :
       {"perf.data --only-cpu 0", "in.txt --only-cpu 0", "in.folded --only-pid 1",
        "in.folded --time 0,9", "in.cg --time 0,9", "in.cg --only-cpu 0", "in.pprof --time 0,9"}) {
    INFO(request);
    const Result result = workspace.inlinegrind("-f folded " + request);
    CHECK(result.status == 1);
    CHECK(result.out == "");
    CHECK_CONTAINS(result.err, words(request)[1]);
  }
}

TEST_CASE("filters: --focus keeps stacks, --ignore drops them and --hide folds frames") {
  Workspace workspace;
  workspace.write("in.txt", script_text(parse_folded(kStacks)));
  CHECK(to_folded(workspace, "in.txt --focus '^parse$'").total() == 7);
  CHECK(to_folded(workspace, "in.txt --focus 'swap|fill'").total() == 10);
  CHECK(to_folded(workspace, "in.txt --ignore sort").total() == 12);
  CHECK(to_folded(workspace, "in.txt --focus parse --ignore less").total() == 6);
  CHECK(to_folded(workspace, "in.txt --hide '^std::'").text() ==
        "demo;main;parse 6\ndemo;main;parse;less 1\ndemo;main;render 8\n");
  CHECK(to_folded(workspace, "in.txt --focus sort --hide '^std::'").total() == 3);
  CHECK(to_folded(workspace, "in.txt --hide .").total() == 15);

  const Callgrind graph = to_callgrind(workspace, "in.txt --hide '^std::'");
  CHECK(graph.function("parse").self[0] == 6);
  CHECK(graph.calls("parse", "less").size() == 1);
  CHECK(workspace.inlinegrind("in.txt --focus nothing").status == 1);
}

TEST_CASE("filters: inlined functions match, and a hidden one leaves its cost at its call") {
  Workspace workspace;
  const ChainAddresses addresses = build_chain(workspace);
  construct_chain_recording(workspace, addresses);
  CHECK(to_folded(workspace, "--focus Runner::run").total() == 1);
  CHECK(to_folded(workspace, "--hide 'spin|drive'").text() ==
        "chain;main;geo::Runner::run;geo::work 1\n");
  CHECK(to_folded(workspace, "--hide ^geo::work").self("geo::Runner::run;geo::spin<long>") == 1);

  const auto frames = llvm_symbolize(workspace, "chain", {addresses.hot}).at(addresses.hot);
  const Callgrind graph = to_callgrind(workspace, "--hide spin");
  CHECK(graph.function("geo::work").costs.at(0).at.line == frames.back().line);
}

TEST_CASE("filters: they apply to callgrind input") {
  Workspace workspace;
  workspace.write("in.folded", kStacks);
  workspace.convert("in.folded -o in.cg");
  const Callgrind hidden = to_callgrind(workspace, "in.cg --hide '^std::'");
  CHECK_FALSE(hidden.has("std::sort"));
  CHECK(hidden.function("parse").self[0] == 6);
  CHECK(to_callgrind(workspace, "in.cg --focus render").total() == 8);
}

TEST_CASE("filters: a bad pattern is a usage error and none backtracks") {
  Workspace workspace;
  workspace.write("in.folded", "main;" + std::string(5000, 'a') + " 1\n");
  for (const std::string option : {"--focus", "--ignore", "--hide", "--function"}) {
    const Result result = workspace.inlinegrind("in.folded " + option + " '(unclosed'");
    CHECK(result.status == 2);
    CHECK_CONTAINS(result.err, "(unclosed");
  }
  CHECK(to_folded(workspace, "in.folded --ignore '^(a+)+b'").total() == 1);
}

TEST_CASE(
    "short names: template arguments and parameters go, and callgrind keeps functions apart") {
  Workspace workspace;
  workspace.write("in.txt",
                  script_text(parse_folded("demo;main;Box<int>::get(int) 1\n"
                                           "demo;main;Box<std::pair<int, long> >::get(long) 2\n"
                                           "demo;main;Box<int>::operator<(Box<int> const&) 4\n"
                                           "demo;main;Box<int>::operator()(int) 8\n"
                                           "demo;main;Box<int>::operator->() 16\n"
                                           "demo;main;(anonymous namespace)::run<3>() 32\n")));
  CHECK(to_folded(workspace, "--short-names in.txt").text() ==
        "demo;main;(anonymous namespace)::run 32\n"
        "demo;main;Box::get 3\n"
        "demo;main;Box::operator() 8\n"
        "demo;main;Box::operator-> 16\n"
        "demo;main;Box::operator< 4\n");

  std::map<std::uint64_t, std::string> getters;
  for (const Callgrind::Function& each :
       to_callgrind(workspace, "--short-names in.txt").functions) {
    if (each.name.starts_with("Box::get")) {
      getters[each.self[0]] = each.name;
    }
  }
  CHECK(getters.size() == 2);
  CHECK(getters[1] != getters[2]);
  for (const auto& [id, function] : to_xml(workspace, "--short-names in.txt").functions) {
    CHECK_LACKS(function.name, "int");
  }
  CHECK_LACKS(workspace.convert("-f report --short-names in.txt"), "<int>");
}

}  // namespace test::passes_filter
