
#include "support/chain_program.h"
#include "support/prelude.h"

// Where binaries and their debug files are found.
namespace test::binary_search {

// Leaves a stripped ./chain, its debug file in ./held, and a recording of it.
void build_stripped(Workspace& workspace) {
  construct_chain_recording(workspace, build_chain(workspace));
  workspace.must("objcopy --only-keep-debug chain held && strip chain");
}

std::string build_id_path(Workspace& workspace) {
  const std::string id = build_id_of(workspace, "chain");
  return fmt::format(".build-id/{}/{}.debug", id.substr(0, 2), id.substr(2));
}

TEST_CASE("search: a stripped binary keeps its module and the summary asks for the debug file") {
  Workspace workspace;
  build_stripped(workspace);
  const Result result = workspace.inlinegrind("-f folded");
  CHECK(result.out == "chain;[chain];[chain] 1\n");
  CHECK_CONTAINS(result.err, " 100.0% " + workspace.path("chain") + ": ");
  CHECK_CONTAINS(result.err, "install its debug file " + build_id_path(workspace));
}

TEST_CASE("search: a debug file is found by build id under --debug-dir") {
  Workspace workspace;
  build_stripped(workspace);
  workspace.must("install -D held second/" + build_id_path(workspace) + " && mkdir first");
  check_chain(workspace, "--debug-dir first --debug-dir second");
  CHECK_FALSE(to_folded(workspace, "--debug-dir second --no-binaries").mentions("main"));
}

TEST_CASE("search: a debug file is found by debuglink") {
  Workspace workspace;
  build_stripped(workspace);
  workspace.must(
      "cp held chain.dbg && objcopy --add-gnu-debuglink=chain.dbg chain && rm chain.dbg");
  workspace.must("mkdir debug");
  for (const std::string place : {".", ".debug", "debug$PWD"}) {
    INFO(place);
    workspace.must("install -D held " + place + "/chain.dbg");
    check_chain(workspace, "--debug-dir debug");
    workspace.must("rm " + place + "/chain.dbg");
  }
}

TEST_CASE("search: another build's debug file is not used") {
  for (const std::string link_options : {"-Wl,--build-id", "-Wl,--build-id=none"}) {
    INFO(link_options);
    Workspace workspace;
    const std::string compiler = "g++ -O2 -g -no-pie " + link_options;
    const ChainAddresses addresses = build_chain(workspace, compiler);
    workspace.must(
        "objcopy --only-keep-debug chain chain.dbg && "
        "objcopy --strip-all --add-gnu-debuglink=chain.dbg chain");
    construct_chain_recording(workspace, addresses);
    check_chain(workspace);
    build_chain(workspace, compiler + " -DROUNDS=5", "other");
    workspace.must("objcopy --only-keep-debug other chain.dbg");
    CHECK(to_folded(workspace, "").text() == "chain;[chain];[chain] 1\n");
  }
}

TEST_CASE("search: binaries and debug files are found under --symfs and beside the input") {
  Workspace workspace;
  build_stripped(workspace);
  workspace.must("install -D held root/usr/lib/debug/" + build_id_path(workspace) +
                 " && install -D chain root$PWD/chain && rm chain");
  check_chain(workspace, "--symfs root");

  build_chain(workspace);
  workspace.must("mkdir moved && mv chain perf.data moved");
  check_chain(workspace, "moved/perf.data");
}

TEST_CASE("search: perf's build-id cache and an unpacked archive outlive the binary") {
  need_perf();
  need_tools({"bzip2"});
  Workspace workspace;
  compile(workspace, "g++ -O2 -g -static", "chain.cpp", "chain");
  workspace.must(replace_all(kPerfRecord, " -N", "") + " --call-graph dwarf,2048 ./chain");
  workspace.must("rm chain");
  compile(workspace, "g++ -O0 -g", "twins.cpp", "chain");
  check_chain(workspace);

  workspace.must(
      "perf archive && rm -r .debug && mkdir unpacked && tar -xf perf.data.tar.bz2 -C unpacked");
  CHECK_FALSE(to_folded(workspace, "").mentions("main"));
  check_chain(workspace, "--debug-dir unpacked");

  workspace.must("mv unpacked .debug && cp chain .debug$PWD/chain/*/elf");
  CHECK_FALSE(to_folded(workspace, "").mentions("main"));
}

TEST_CASE("search: debuginfod supplies the debug file and the executable") {
  need_tools({"debuginfod", "debuginfod-find", "unshare", "ip"});
  Workspace workspace;
  if (workspace.run("unshare --map-root-user --net true").status != 0) {
    skip("user namespaces are not permitted, as in a chroot");
  }
  build_stripped(workspace);
  // The server listens on every interface, so it gets a network that has only loopback.
  workspace.write("serve.sh", fmt::format(R"sh(set -e
    ip link set lo up
    mkdir served && cp held chain served
    debuginfod -F -p {0} -d index.sqlite served >server.log 2>&1 &
    trap 'kill -KILL $!' EXIT
    retry() {{ for _ in $(seq 300); do "$@" && return; sleep 0.1; done; return 1; }}
    is_served() {{ DEBUGINFOD_CACHE_PATH=$(mktemp -dp .) debuginfod-find "$1" {1}; }}
    retry grep -q 'started http server' server.log
    export DEBUGINFOD_URLS=http://127.0.0.1:{0} no_proxy=127.0.0.1
    retry is_served debuginfo
    retry is_served executable
    inlinegrind -o with-binary.folded
    rm chain
    inlinegrind -o without-binary.folded)sh",
                                          8002, build_id_of(workspace, "chain")));
  workspace.must("unshare --map-root-user --net bash serve.sh");
  CHECK(workspace.read("with-binary.folded") == "chain;" + kChain + " 1\n");
  CHECK(workspace.read("without-binary.folded") == "chain;" + kChain + " 1\n");
}

}  // namespace test::binary_search
