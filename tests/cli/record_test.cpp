#include "support/chain_program.h"
#include "support/prelude.h"

namespace test::cli_record {

// Puts a script called `name` in ./tools, and gives the prefix of a command that finds only those
// scripts and the program under test.
std::string with_only_tool(Workspace& workspace, const std::string& name, const std::string& body) {
  workspace.with_tool(name, body);
  workspace.must("ln -sf $(command -v inlinegrind) tools/");
  return "DISPLAY=:none PATH=$PWD/tools ";
}

// A stand-in viewer that leaves its arguments in ./opened.
std::string with_viewer(Workspace& workspace, const std::string& name) {
  return with_only_tool(workspace, name, "echo \"$#:$1\" >opening && /bin/mv opening opened");
}

// The file that the viewer got. It may be started in the background.
std::string opened_file(Workspace& workspace) {
  workspace.must("for _ in $(seq 200); do [ -e opened ] && break; sleep 0.05; done");
  const Strings fields = split(trim(workspace.must("cat opened && rm opened")), ':');
  CHECK(fields.at(0) == "1");
  return fields.at(1);
}

TEST_CASE("record: one step gives the inline chain, and the command's output stays out of it") {
  need_perf();
  Workspace workspace;
  compile(workspace, "g++ -O2 -g", "chain.cpp", "chain");
  workspace.write("run me", "#!/bin/sh\nprintf '<%s>' \"$@\"\n./chain\n");
  workspace.must("chmod +x 'run me'");
  const Result result = workspace.inlinegrind(
      "--record --weight samples -f folded -- './run me' 'a b' '$(touch expanded)' '*' '' "
      "--format");
  REQUIRE(result.status == 0);
  check_all_work_in(parse_folded(result.out), kChain);
  CHECK_CONTAINS(result.err, "<a b><$(touch expanded)><*><><--format>");
  CHECK_FALSE(workspace.exists("expanded"));
}

TEST_CASE("record: --perf-arg reaches perf, and a failing command is still converted") {
  need_perf();
  Workspace workspace;
  compile(workspace, "g++ -O2 -g", "chain.cpp", "chain");
  workspace.write("perf.data", "an earlier recording");
  const Result result = workspace.inlinegrind(
      "--record --perf-arg=-e --perf-arg=task-clock:u -o out.xml -- sh -c './chain; echo said; "
      "exit 3'");
  INFO(result.err);
  CHECK(parse_xml(workspace.read("out.xml")).types().at(0).starts_with("task-clock"));
  CHECK_CONTAINS(result.out + result.err, "said");
  CHECK(workspace.read("perf.data") == "an earlier recording");
}

TEST_CASE("record: Ctrl-C ends the command and converts what was recorded") {
  need_perf();
  Workspace workspace;
  compile(workspace, "g++ -O2 -g", "chain.cpp", "chain");
  // With job control the job has a process group of its own, as at a terminal.
  const Result result = workspace.run(R"(
    set -m
    inlinegrind --record --weight samples -o out.folded \
      -- sh -c './chain; touch ran; exec sleep 100' &
    job=$!
    for _ in $(seq 1200); do [ -e ran ] && break; sleep 0.05; done
    kill -INT -- -$job
    wait $job)");
  INFO(result.err);
  CHECK(result.status == 0);
  check_all_work_in(parse_folded(workspace.read("out.folded")), kChain);
}

TEST_CASE("record: messages do not name the temporary file, and an empty recording gets a remedy") {
  need_perf();
  Workspace workspace;
  compile(workspace, "gcc -O0 -g -pthread", "scenarios.c", "scenarios");
  const Result cut_off = workspace.inlinegrind(
      "--record --perf-arg=--call-graph=dwarf,1024 -f folded -- ./scenarios deep");
  CHECK_CONTAINS(cut_off.err, "note: the recording: ");

  const Result empty = workspace.inlinegrind(
      "--record --perf-arg=-ecpu-clock --perf-arg=-c9000000000 -f folded -- true");
  CHECK(empty.status == 1);
  CHECK_CONTAINS(empty.err, "let it run longer");
}

TEST_CASE("record: a command that is absent or cannot be found") {
  need_perf();
  Workspace workspace;
  CHECK(workspace.inlinegrind("--record").status == 2);
  const Result result = workspace.inlinegrind("--record -- ./nonesuch");
  CHECK(result.status == 1);
  CHECK_CONTAINS(result.err, "nonesuch");
}

TEST_CASE("open: the finished file goes to KCachegrind or QCachegrind") {
  for (const std::string viewer : {"kcachegrind", "qcachegrind"}) {
    INFO(viewer);
    Workspace workspace;
    workspace.write("in.folded", "main;work 7\n");
    const std::string command = with_viewer(workspace, viewer) + "inlinegrind --open in.folded";
    workspace.must(command);
    CHECK(parse_callgrind(workspace.read(opened_file(workspace))).total() == 7);

    workspace.must(command + " -o a.folded '--output=-my $file'");
    const std::string file = opened_file(workspace);
    CHECK(file.ends_with("/-my $file"));
    CHECK(parse_callgrind(workspace.read(file)).total() == 7);
  }
}

TEST_CASE("open: without a viewer the result is kept and the package is named") {
  Workspace workspace;
  workspace.write("in.folded", "main;work 7\n");
  const Result result = workspace.run(with_only_tool(workspace, "other", "") +
                                      "inlinegrind --open in.folded -o out.cg");
  CHECK_CONTAINS(result.err, "kcachegrind");
  CHECK(parse_callgrind(workspace.read("out.cg")).total() == 7);
  CHECK(workspace.inlinegrind("--open -f folded in.folded").status == 2);
}

}  // namespace test::cli_record
