#include "support/chain_program.h"
#include "support/prelude.h"

namespace test::replay_processes {

Folded record_scenario(Workspace& workspace, const std::string& arguments) {
  compile(workspace, "gcc -O1 -g -pthread", "scenarios.c", "scenarios");
  record(workspace, "--call-graph dwarf,2048 ./scenarios >scenario.out " + arguments);
  return to_folded(workspace, "--weight samples");
}

TEST_CASE("processes: a child has its parent's code until it calls exec") {
  Workspace workspace;
  compile(workspace, "g++ -O2 -g", "chain.cpp", "chain");
  const Folded folded = record_scenario(workspace, "fork ./chain");
  INFO(folded.text());
  CHECK(folded.with("scenarios").inclusive("main;fork_and_exec;in_child;burn") > 10);
  CHECK(folded.with("scenarios").inclusive("main;fork_and_exec;in_parent;burn") > 10);
  CHECK(folded.with("chain").inclusive(kChain) > 10);
  CHECK(folded.with("chain").inclusive("burn") == 0);
}

TEST_CASE("processes: threads keep their names and the code after the main thread ends") {
  Workspace workspace;
  const Folded folded = record_scenario(workspace, "threads");
  INFO(folded.text());
  CHECK(folded.with("left_hand").inclusive("in_thread;burn") > 10);
  CHECK(folded.with("right_hand").inclusive("in_thread;burn") > 10);
  CHECK(folded.with("burn").inclusive("[truncated]") == 0);
}

TEST_CASE("processes: libraries loaded in turn at one address each keep their samples") {
  Workspace workspace;
  compile(workspace, "gcc -O1 -g -shared -fPIC -DNAME=in_first", "plugin.c", "first.so");
  compile(workspace, "gcc -O1 -g -shared -fPIC -DNAME=in_other", "plugin.c", "other.so");
  const Folded folded = record_scenario(workspace, "plugins ./first.so ./other.so");
  const Strings addresses = lines(workspace.read("scenario.out"));
  INFO(folded.text());
  REQUIRE(addresses.at(0) == addresses.at(1));
  CHECK(folded.inclusive("run_plugin;entry;in_first") > 10);
  CHECK(folded.inclusive("run_plugin;entry;in_other") > 10);
}

void add_sample(PerfDataBuilder& builder, std::uint64_t address, std::uint64_t period,
                std::uint32_t pid = kTestPid) {
  builder.sample(
      {.ip = address, .chain = {PERF_CONTEXT_USER, address}, .period = period, .pid = pid});
}

std::string collapse(const PerfDataBuilder& builder) {
  Workspace workspace;
  workspace.write("perf.data", builder.file());
  return workspace.convert("-f folded");
}

TEST_CASE("processes: records apply in the order of their times and not of the file") {
  PerfDataBuilder builder;
  builder.comm("demo");
  builder.set_time(3000);
  add_sample(builder, 0x1100, 1);
  builder.set_time(5000);
  add_sample(builder, 0x1100, 2);
  builder.finish_round();
  builder.set_time(2000);
  builder.map({.start = 0x1000, .size = 0x1000, .path = "/opt/early"});
  builder.set_time(4000);
  builder.map({.start = 0x1000, .size = 0x1000, .path = "/opt/late"});
  builder.finish_round();
  CHECK(collapse(builder) == "demo;[early] 1\ndemo;[late] 2\n");
}

TEST_CASE("processes: a mapping replaces only what it overlaps and only in its process") {
  constexpr std::uint32_t kChild = kTestPid + 1;
  PerfDataBuilder builder;
  builder.comm("demo");
  builder.map({.start = 0x1000, .size = 0x3000, .path = "/opt/wide"});
  builder.fork(kTestPid, kChild, kChild);
  builder.map({.start = 0x2000, .size = 0x1000, .path = "/opt/narrow"});
  add_sample(builder, 0x1fff, 1);
  add_sample(builder, 0x2000, 2);
  add_sample(builder, 0x3000, 4);
  add_sample(builder, 0x2000, 8, kChild);
  builder.exec("next", kChild);
  add_sample(builder, 0x2000, 16, kChild);
  CHECK(collapse(builder) == "demo;[narrow] 2\ndemo;[wide] 13\nnext;[unknown] 16\n");
}

TEST_CASE("processes: a program's code keeps its names when it moves to anonymous memory") {
  Workspace workspace;
  compile(workspace, "gcc -O2 -g", "moved_text.c", "moved");
  for (const std::string options : {"", "-d"}) {  // which records the writable mapping too
    record(workspace, options + " --call-graph dwarf,2048 ./moved");
    const Folded folded = to_folded(workspace, "--weight samples");
    INFO(folded.text());
    check_all_work_in(folded, "main;crunch");
    CHECK(folded.inclusive("crunch;step") > 0);
  }
}

TEST_CASE("processes: a library's does only in huge pages, as it may have been unloaded") {
  PerfDataBuilder builder;
  builder.comm("demo");
  builder.map({.start = 0x1000, .size = 0x1000, .path = "/opt/demo"});
  builder.map({.start = 0x1ff000, .size = 0x402000, .path = "/opt/libbig"});
  builder.map({.start = 0x200000, .size = 0x200000, .path = "/anon_hugepage (deleted)"});
  builder.map({.start = 0x400000, .size = 0x1000, .path = "//anon"});
  add_sample(builder, 0x200100, 1);
  add_sample(builder, 0x400100, 2);
  CHECK(collapse(builder) == fmt::format("demo;[libbig] 1\ndemo;[perf-{}.map] 2\n", kTestPid));
}

TEST_CASE("processes: mappings that perf writes last hold from the start") {
  constexpr unsigned kCommandLineFeature = 11;
  for (const bool overwrites : {true, false}) {
    // --overwrite stores the newest record first, and implies --tail-synthesize.
    PerfDataBuilder builder({PerfEvent{.writes_backward = overwrites}});
    if (!overwrites) {
      builder.set_feature(kCommandLineFeature,
                          Bytes().u32(1).u32(24).padded("--tail-synthesize").str());
    }
    for (const std::uint64_t step : {1, 2, 3, 4}) {
      builder.set_time(1000 * (overwrites ? 5 - step : step));
      if (step == 2) builder.map({.start = 0x5000, .size = 0x1000, .path = "/opt/loaded"});
      add_sample(builder, 0x1100, 1);
      builder.finish_round();
    }
    builder.set_time(9000);
    add_sample(builder, 0x5100, 8);
    builder.set_time(0);
    builder.comm("demo");
    builder.set_time(0);
    builder.map({.start = 0x1000, .size = 0x1000, .path = "/opt/running"});
    CHECK(collapse(builder) == "demo;[loaded] 8\ndemo;[running] 4\n");
  }
}

}  // namespace test::replay_processes
