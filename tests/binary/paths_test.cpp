#include "support/chain_program.h"
#include "support/prelude.h"

// Paths that do not lead to the file that ran.
namespace test::binary_paths {

void build_loops(Workspace& workspace) {
  for (const std::string name : {"first", "second"})
    compile(workspace, "gcc -O1 -g -DNAME=in_" + name, "named_loop.c", name);
}

void need_namespaces(Workspace& workspace) {
  need_perf();
  if (workspace.run("unshare -Urmpf mount -t tmpfs none /tmp").status != 0)
    skip("this user may not make namespaces");
}

TEST_CASE("paths: of two builds that ran under one path, the first never gets the second's names") {
  Workspace workspace;
  build_loops(workspace);
  record(workspace,
         "sh -c 'cp first app; ./app; cp second next; mv next app; ln -s app late; ./late'");
  // A copy is read as on another machine, where only the records tell.
  workspace.must("cp perf.data copy.data");
  for (const std::string input : {"perf.data", "copy.data"}) {
    const Result result = workspace.inlinegrind("-f folded " + input);
    const Folded folded = parse_folded(result.out);
    INFO(input, "\n", result.out, result.err);
    CHECK(folded.with("late").inclusive("in_second") > 0);
    CHECK(contains(result.err, "replaced"));
    if (input == "perf.data") CHECK(folded.inclusive("app;in_second") == 0);
  }
}

TEST_CASE("paths: nor does it if the second never ran") {
  Workspace workspace;
  build_loops(workspace);
  record(workspace, "sh -c 'cp first app; ./app; mv second app'");
  const Folded folded = to_folded(workspace, "");
  CHECK(folded.inclusive("[app]") > 0);
  CHECK(folded.inclusive("in_second") == 0);
}

TEST_CASE("paths: a path's build id goes to its last file, however much later that was mapped") {
  Workspace workspace;
  const ChainAddresses at = build_chain(workspace);
  const std::string id = build_id_of(workspace, "chain");
  PerfDataBuilder builder;
  builder.list_build_id("/opt/chain", id);
  builder.list_build_id("/opt/chain", id);
  builder.comm("chain");
  for (const std::uint64_t generation : {7, 8}) {
    builder.map({.start = 0x400000,
                 .size = 0x10000,
                 .path = "/opt/chain",
                 .inode = 12,
                 .generation = generation});
    builder.sample(at.sample(generation));
    for (int round = 0; round < 3; ++round) builder.finish_round();
  }
  workspace.write("perf.data", builder.file());
  const Folded folded = to_folded(workspace, "");
  CHECK(folded.self("[chain]") == 7);
  CHECK(folded.self(kChain) == 8);
}

TEST_CASE("paths: a container's program does not get the names of the host's") {
  Workspace workspace;
  need_namespaces(workspace);
  build_loops(workspace);
  workspace.write("container", "mount -t tmpfs none bin && cp first bin/app && exec bin/app");
  // The host gets a file system of its own too, as an overlay's inodes would tell nothing.
  workspace.write("host", fmt::format(R"(
    mount -t tmpfs none bin && touch bin/other && cp second bin/app &&
    {} $1 unshare -m sh container && inlinegrind -f folded)",
                                      kPerfRecord));
  for (const std::string options : {"-z", ""}) {
    const Result result = workspace.run("mkdir -p bin && unshare -Urm sh host " + options);
    INFO(options, "\n", result.out, result.err);
    CHECK(parse_folded(result.out).inclusive("[app]") > 0);
    CHECK_LACKS(result.out, "in_second");
    CHECK_CONTAINS(result.err, "container");
  }
}

TEST_CASE("paths: a running container's program and perf map are read through /proc") {
  need_x86_64();
  Workspace workspace;
  need_namespaces(workspace);
  build_loops(workspace);
  const std::string out = workspace.must(fmt::format(R"(
    unshare -Urmpf --kill-child sh -c 'mount -t tmpfs none /tmp; cp first /tmp/app; exec /tmp/app ready' &
    trap "kill -KILL $!" EXIT
    until [[ -e ready ]]; do kill -0 $! || exit; sleep 0.02; done
    {} -z -p $(pgrep -P $!) -- sleep 0.4 && inlinegrind -f folded)",
                                                     kPerfRecord));
  const Folded folded = parse_folded(out);
  INFO(out);
  CHECK(folded.total() > 0);
  CHECK(folded.self("in_first") + folded.self("generated_loop") > folded.total() * 9 / 10);
}

TEST_CASE("paths: a memfd with a build id is a file, found by that id or by its name") {
  Workspace workspace;
  const ChainAddresses at = build_chain(workspace);
  const std::string id = build_id_of(workspace, "chain");
  PerfDataBuilder builder;
  builder.map({.start = 0x1000, .size = 0x1000, .path = "/opt/loader"});
  builder.map(
      {.start = 0x400000, .size = 0x10000, .path = "/memfd:plugin (deleted)", .build_id = id});
  builder.sample(at.sample());
  workspace.write("perf.data", builder.file());
  workspace.write("by-name/plugin", workspace.read("chain"));
  workspace.write(fmt::format("by-id/.build-id/{}/{}/elf", id.substr(0, 2), id.substr(2)),
                  workspace.read("chain"));
  CHECK(to_folded(workspace, "--debug-dir by-name").self(kChain) == 1);
  CHECK(to_folded(workspace, "--debug-dir by-id").self(kChain) == 1);
}

TEST_CASE("paths: what user mode maps is no part of the kernel, whatever its name") {
  Workspace workspace;
  const ChainAddresses at = build_chain(workspace);
  for (const std::string name : {"vmlinux-extract", "libui.ko.so", "vmlinux", "tool.ko"}) {
    workspace.must("cp chain " + name);
    PerfDataBuilder builder;
    builder.comm("demo");
    builder.list_build_id(workspace.path(name), build_id_of(workspace, name));
    builder.map({.start = 0x400000, .size = 0x10000, .path = workspace.path(name)});
    builder.sample(at.sample());
    workspace.write("perf.data", builder.file());
    CHECK(to_folded(workspace, "--kernel").text() == "demo;" + kChain + " 1\n");
  }
}

}  // namespace test::binary_paths
