#include "support/chain_program.h"
#include "support/pprof.h"
#include "support/prelude.h"
#include "support/script_text.h"

namespace test::pprof_writer {

TEST_CASE("pprof writer: go tool pprof shows inlined functions, lines and thread labels") {
  Workspace workspace;
  const ChainAddresses addresses = build_chain(workspace);
  PerfDataBuilder builder;
  builder.comm("worker");
  builder.map_binary(workspace, "chain");
  builder.sample(addresses.sample(300));
  builder.sample(addresses.sample(400));
  workspace.write("perf.data", builder.file());
  workspace.convert("-o out.pb.gz");
  CHECK(workspace.run("gzip -t out.pb.gz").status == 0);

  std::map<std::string, PprofCost> top;
  for (const auto& [name, cost] : go_pprof_top(workspace, "out.pb.gz")) {
    top[name.substr(0, name.find('('))] = cost;
  }
  for (const std::string& name : split(kChain, ';')) {
    INFO(name);
    CHECK(top[name].cumulative == 700);
    CHECK(top[name].flat == (name == "geo::spin<long>" ? 700 : 0));
    CHECK(top[name].inlined == (name != "main" && name != "geo::work"));
  }
  const SourceFrame hot = llvm_symbolize(workspace, "chain", {addresses.hot}).at(addresses.hot)[0];
  const std::string raw = go_pprof(workspace, "-raw out.pb.gz");
  CHECK_CONTAINS(raw, fmt::format("chain.cpp:{}", hot.line));
  CHECK_CONTAINS(raw, "cycles/count[dflt]");
  CHECK_CONTAINS(raw, "thread:[worker]");
  CHECK_CONTAINS(raw, workspace.path("chain") + " " + build_id_of(workspace, "chain"));
}

TEST_CASE("pprof writer: go tool pprof finds the costs of random stacks") {
  Workspace workspace;
  const Folded stacks = random_stacks(3, 20, 300, 10);
  workspace.write("in.txt", script_text(stacks));
  workspace.convert("-f pprof in.txt -o out");
  const auto top = go_pprof_top(workspace, "out");
  CHECK(top.size() >= 20);
  for (const auto& row : top) {
    INFO(row.first);
    const auto& [name, cost] = row;
    CHECK(cost.flat == stacks.self(name));
    CHECK(cost.cumulative == stacks.inclusive(name));
  }
}

}  // namespace test::pprof_writer
