#include "support/chain_program.h"
#include "support/prelude.h"

// A file that the recording rules out must stay ruled out in whatever the recording is turned into.
namespace test::module_identity {

const Strings kStored = {"out.xml", "out.pprof", "again.xml", "out.cg"};

void store(Workspace& workspace, const std::string& arguments) {
  workspace.convert(arguments + " -o out.xml -o out.pprof -o out.cg");
  workspace.convert("--no-binaries out.pprof -o again.xml");
}

TEST_CASE("module identity: another machine's programs stay unresolved") {
  Workspace workspace;
  const std::string recording =
      quote(need_corpus("perf-data/quipper-piped.header_features_aligned-6.12.data"));
  store(workspace, recording);
  for (const std::string& file : kStored) {
    INFO(file);
    CHECK(to_folded(workspace, file).stacks == to_folded(workspace, recording).stacks);
  }
}

TEST_CASE("module identity: without a build id, only the file that was recorded is used later") {
  Workspace workspace;
  const ChainAddresses addresses = build_chain(workspace, "g++ -O2 -g -no-pie -Wl,--build-id=none");
  construct_chain_recording(workspace, addresses);
  store(workspace, "--no-binaries");
  for (const std::string file : {"out.xml", "out.pprof", "again.xml"}) {
    CHECK(to_folded(workspace, file).text() == "chain;" + kChain + " 1\n");
  }
  workspace.must("touch -d '+1 hour' chain");
  REQUIRE(to_folded(workspace, "perf.data").text() == "chain;[chain];[chain] 1\n");
  for (const std::string file : {"out.xml", "out.pprof", "again.xml"}) {
    const Result result = workspace.inlinegrind("-f folded " + file);
    CHECK(result.out == "chain;[chain];[chain] 1\n");
    CHECK_CONTAINS(result.err, "does not match");
  }
}

TEST_CASE(
    "module identity: without a build id, this machine's file does not stand in for another's") {
  constexpr unsigned kHostFeature = 3;
  Workspace workspace;
  const ChainAddresses addresses = build_chain(workspace, "g++ -O2 -g -no-pie -Wl,--build-id=none");
  PerfDataBuilder builder;
  builder.set_feature(kHostFeature, std::string("\14\0\0\0far-away\0\0\0\0", 16));
  builder.map_binary(workspace, "chain");
  builder.sample(addresses.sample());
  workspace.write("perf.data", builder.file());
  const Result refused = workspace.inlinegrind("-f folded");
  CHECK(parse_folded(refused.out).self("[chain]") == 1);
  CHECK_CONTAINS(refused.err, "recorded on far-away without a build id");
  CHECK(to_folded(workspace, "--symfs /").self(kChain) == 1);
}

TEST_CASE("module identity: a binary that printed names contradict names nothing later") {
  Workspace workspace;
  const ChainAddresses at = build_chain(workspace, "g++ -O2 -g -pie");
  workspace.write("in.txt", fmt::format("demo 1 1.0: 7 cycles:\n\t{0:x} [unknown] ({1})\n"
                                        "\t{0:x} main+0x4 ({1})\n\n",
                                        at.hot, workspace.path("chain")));
  REQUIRE(to_folded(workspace, "in.txt").text() == "demo;main;[chain] 7\n");
  store(workspace, "in.txt");
  for (const std::string& file : kStored) {
    CHECK(to_folded(workspace, file).text() == "demo;main;[chain] 7\n");
  }
}

TEST_CASE("module identity: a build id survives callgrind") {
  Workspace workspace;
  construct_chain_recording(workspace, build_chain(workspace));
  workspace.convert("-o out.cg");
  CHECK(to_xml(workspace, "out.cg").mappings.begin()->second.build_id ==
        build_id_of(workspace, "chain"));
  CHECK_LACKS(workspace.convert("-f annotate out.cg"), "no machine code");
  build_chain(workspace, "g++ -O2 -g -no-pie -Wl,--build-id=0x1234");
  const Result result = workspace.inlinegrind("-f annotate out.cg");
  CHECK_CONTAINS(result.out, "no machine code");
  CHECK_CONTAINS(result.err, "does not match");
}

}  // namespace test::module_identity
