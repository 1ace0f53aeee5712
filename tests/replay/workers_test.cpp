#include "support/prelude.h"

namespace test::replay_workers {

void check_workers(const std::string& compiler) {
  Workspace workspace;
  compile(workspace, compiler + " -O2 -g -fopenmp", "regions.c", "regions");
  record(workspace,
         "-m 16M --call-graph dwarf,4096 env OMP_WAIT_POLICY=active GOMP_SPINCOUNT=infinite "
         "./regions");
  const Folded apart = to_folded(workspace, "--weight samples");
  const Folded joined = to_folded(workspace, "--weight samples --join-workers");
  INFO(joined.text());
  CHECK(joined.total() == apart.total());
  // For `even`, the main thread and the worker do 40 million rounds each. For `uneven`, the main
  // thread does 60 million alone.
  check_share(apart.with("work"), "main", 100.0 / 140);
  check_share(joined.with("work"), "main", 1);
  check_share(joined.with("work"), "even", 80.0 / 140);
  check_share(apart.with("uneven").inclusive("work"), joined.with("uneven").inclusive("work"), 1);

  CHECK_FALSE(apart.mentions("[spinning]"));
  CHECK(joined.with("work").inclusive("[spinning]") == 0);
  const Folded uneven = joined.with("uneven");
  const std::uint64_t waiting = uneven.total() - uneven.inclusive("work");
  if (waiting >= 20) check_share(uneven.self("[spinning]"), waiting, 1);
}

TEST_CASE("workers: libgomp's go under the call that opened their region") { check_workers("gcc"); }
TEST_CASE("workers: so do libomp's") { check_workers("clang"); }

// Two threads are in one region at once, for `light` and for `heavy`. Each has a worker. The
// sample's period says whose it is.
std::string two_teams(bool shows_births) {
  const auto sample = [](int tid, int period, const std::string& leaf, const std::string& caller) {
    std::string text = fmt::format("demo 10/{} 2.0: {} cycles:\n", tid, period);
    text += leaf.empty() ? "\t50 gomp_barrier_wait+0x0 (/opt/libgomp.so.1)\n"
                         : fmt::format("\t10 {}+0x0 (/opt/demo)\n", leaf);
    return text + (caller.empty() ? "\t20 gomp_thread_start+0x0 (/opt/libgomp.so.1)\n\n"
                                  : fmt::format("\t30 GOMP_parallel+0x0 (/opt/libgomp.so.1)\n"
                                                "\t4{} {}+0x0 (/opt/demo)\n\n",
                                                tid, caller));
  };
  const std::string births =
      "demo 10/10 1.0: PERF_RECORD_FORK(10:21):(10:10)\n"
      "demo 10/11 1.0: PERF_RECORD_FORK(10:22):(10:11)\n";
  return (shows_births ? births : "") + sample(10, 1, "body", "light") +
         sample(11, 2, "body", "heavy") + sample(21, 10, "body", "") + sample(22, 20, "body", "") +
         sample(21, 100, "", "") + sample(22, 200, "", "");
}

TEST_CASE("workers: each goes under the thread that created it, and is not guessed at") {
  Workspace workspace;
  workspace.write("known.txt", two_teams(true));
  const Folded known = to_folded(workspace, "--join-workers known.txt");
  CHECK(known.inclusive("light") == 111);
  CHECK(known.inclusive("heavy") == 222);

  workspace.write("unknown.txt", two_teams(false));
  const Result result = workspace.inlinegrind("-f folded --join-workers unknown.txt");
  CHECK(parse_folded(result.out).inclusive("light") == 1);
  CHECK(parse_folded(result.out).inclusive("heavy") == 2);
  CHECK_CONTAINS(result.err, "keep their own root in 2 samples");
}

TEST_CASE("workers: two teams in one region stay apart in a recording") {
  for (const std::string compiler : {"gcc", "clang"}) {
    Workspace workspace;
    compile(workspace, compiler + " -O2 -g -fopenmp -pthread", "teams.c", "teams");
    record(workspace, "-m 16M --call-graph dwarf,4096 ./teams");
    const Folded joined = to_folded(workspace, "--weight samples --join-workers");
    INFO(compiler, "\n", joined.text());
    check_share(joined.with("light_work"), "light", 1);
    check_share(joined.with("heavy_work"), "heavy", 1);
    CHECK(joined.with("light_work").inclusive("heavy") == 0);
    CHECK(joined.with("heavy_work").inclusive("light") == 0);
  }
}

}  // namespace test::replay_workers
