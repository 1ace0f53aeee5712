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
  CHECK(apart.with("work").share("main") < 0.85);
  CHECK(joined.with("work").share("main") > 0.98);
  // The two threads do 80 million rounds for one caller, and 60 million for the other.
  CHECK(joined.with("even").inclusive("work") > 1.4 * apart.with("even").inclusive("work"));
  CHECK(joined.with("uneven").inclusive("work") < 1.1 * apart.with("uneven").inclusive("work"));

  CHECK_FALSE(apart.mentions("[spinning]"));
  CHECK(joined.with("work").inclusive("[spinning]") == 0);
  const Folded uneven = joined.with("uneven");
  CHECK(uneven.self("[spinning]") >= 0.8 * (uneven.total() - uneven.inclusive("work")) - 5);
}

TEST_CASE("workers: libgomp's go under the call that opened their region") { check_workers("gcc"); }
TEST_CASE("workers: so do libomp's") { check_workers("clang"); }

}  // namespace test::replay_workers
