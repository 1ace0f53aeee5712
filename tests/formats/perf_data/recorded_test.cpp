#include "support/chain_program.h"
#include "support/prelude.h"

// The ways in which `perf record` writes its file.
namespace test::perf_data_recorded {

void check_totals_equal_perfs(Workspace& workspace) {
  const XmlProfile profile = to_xml(workspace, "perf.data");
  const auto totals = perf_totals(workspace, "perf.data");
  CHECK(profile.sample_types.size() == 2 * totals.size());
  for (const auto& entry : totals) {
    CHECK(profile.total(entry.first) == entry.second.period);
    CHECK(profile.total(entry.first + "_samples") == entry.second.samples);
  }
}

TEST_CASE("perf.data: pipe mode is read from a file and from standard input") {
  Workspace workspace;
  record_chain(workspace, "g++ -O2 -g", "-o - >perf.data");
  check_chain(workspace);
  check_totals_equal_perfs(workspace);
  CHECK(workspace.must("cat perf.data | inlinegrind -f folded -") ==
        workspace.convert("-f folded"));
}

TEST_CASE("perf.data: a compressed recording is read") {
  Workspace workspace;
  record_chain(workspace, "g++ -O2 -g", "-z");
  check_chain(workspace);
  check_totals_equal_perfs(workspace);
}

TEST_CASE("perf.data: a --threads directory gives the same output for any job count") {
  for (const std::string options : {"--threads", "--threads -z"}) {
    INFO(options);
    Workspace workspace;
    record_chain(workspace, "g++ -O2 -g", options);
    REQUIRE(workspace.exists("perf.data/data"));
    check_chain(workspace);
    check_totals_equal_perfs(workspace);
    CHECK(workspace.convert("-j 1 -o -") == workspace.convert("-j 5 -o -"));
  }
}

TEST_CASE("perf.data: events and groups and fixed periods give perf's totals") {
  need_perf();
  Workspace workspace;
  compile(workspace, "g++ -O2 -g", "chain.cpp", "chain");
  for (const std::string options :
       {"-e cpu-clock:u -c 300000", "-e '{cpu-clock,task-clock}:u' -g",
        "-e '{cpu-clock,task-clock,page-faults}:Su' -F 4000",
        "-e cpu-clock/call-graph=dwarf/u -e page-faults/period=1/u -d -W --sample-cpu -I"}) {
    INFO(options);
    workspace.must("perf record -q -N --no-bpf-event " + options + " ./chain");
    check_totals_equal_perfs(workspace);
    check_all_work_in(to_folded(workspace, "--weight samples"), "geo::work;geo::spin<long>");
  }
}

TEST_CASE("perf.data: a file that was cut short gives its whole samples and a warning") {
  Workspace workspace;
  record_chain(workspace);
  const std::string whole = workspace.read("perf.data");
  const std::uint64_t all = to_folded(workspace, "--weight samples").total();
  workspace.write("cut.data", whole.substr(0, whole.size() * 2 / 3));
  const Result result = workspace.inlinegrind("-f folded --weight samples cut.data");
  CHECK(result.status == 0);
  CHECK_CONTAINS(result.err, "warning: cut.data: ");
  const Folded folded = parse_folded(result.out);
  CHECK(folded.total() > all / 3);
  CHECK(folded.total() < all);
  check_all_work_in(folded, kChain);
}

TEST_CASE("perf.data: the file of a killed perf record gives its samples and a warning") {
  need_perf();
  Workspace workspace;
  compile(workspace, "g++ -O2 -g", "chain.cpp", "chain");
  // The recorded shell's parent is perf.
  workspace.run(kPerfRecord +
                " -m 16 --call-graph dwarf,2048 -o killed.data "
                "sh -c './chain; ./chain; kill -KILL $PPID'");
  const Result result = workspace.inlinegrind("--weight samples -f folded killed.data");
  CHECK(result.status == 0);
  CHECK_CONTAINS(result.err, "warning: killed.data: ");
  check_all_work_in(parse_folded(result.out), kChain);
}

}  // namespace test::perf_data_recorded
