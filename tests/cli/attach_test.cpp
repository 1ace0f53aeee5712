#include "support/prelude.h"

namespace test::cli_attach {

TEST_CASE("attach: a running process is profiled for a time, or until Ctrl-C, and runs on") {
  need_perf();
  Workspace workspace;
  workspace.write("spin.c",
                  "volatile int n; void spin(void) { for (;;) ++n; } int main() { spin(); }");
  const std::string perf = with_perf(workspace, R"(
    [[ $* == *--dry-run ]] || exec > >(tee copy.data)
    exec $real "$@")");
  // perf describes the process before it starts to sample, in far less than a megabyte.
  const Result result = workspace.run(fmt::format(R"(
    set -e
    gcc -O2 -g spin.c -o server
    ./server & server=$!
    trap 'kill $server' EXIT
    until [ $(cat /proc/$server/comm) = server ]; do sleep 0.01; done
    inlinegrind --attach $server --duration 0.3 >name
    : >copy.data
    {} inlinegrind --attach $server -o stopped.folded &
    until (($(stat -c %s copy.data) > 1000000)); do kill -0 $!; sleep 0.05; done
    kill -INT $!
    wait $!
    kill -0 $server)",
                                                  perf));
  INFO(result.err);
  REQUIRE(result.status == 0);
  CHECK(workspace.read("name") == "callgrind.out.inlined.server.cg\n");
  const Folded timed = to_folded(workspace, "--weight samples callgrind.out.inlined.server.cg");
  CHECK(timed.share("main;spin") > 0.9);
  CHECK_FALSE(timed.mentions("sleep"));
  const Folded stopped = parse_folded(workspace.read("stopped.folded"));
  CHECK(stopped.share("server;_start") > 0.9);
  CHECK(stopped.sampled() == perf_totals(workspace, "copy.data").begin()->second.period);
}

TEST_CASE("attach: bad requests are refused") {
  need_perf();
  Workspace workspace;
  for (const std::string arguments : {"--attach x", "--attach 0", "--duration 1", "--keep f",
                                      "--attach $$ -- ls", "--attach $$ --duration soon"}) {
    CHECK(workspace.inlinegrind(arguments).status == 2);
  }
  const Result gone = workspace.run("true & wait; inlinegrind --attach $!");
  CHECK(gone.status == 1);
  CHECK_CONTAINS(gone.err, "there is no process");
  CHECK(workspace.files().empty());
}

}  // namespace test::cli_attach
