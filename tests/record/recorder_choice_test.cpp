// Which recorder is taken, and what is said if none works.
#include "support/live_program.h"
#include "support/prelude.h"

namespace test::record_choice {

TEST_CASE("recorders: without perf, root or permission, the built-in sampler records") {
  LiveProgram program;
  compile(program, "gcc", "without_perf.c", "without-perf");
  const std::string record = " inlinegrind --record -o out.pb.gz -- ./app both";
  for (const auto& [prefix, reason] :
       {std::pair("./without-perf", "is not permitted"),
        std::pair("./without-perf env PATH=bin", "is not installed")}) {
    const Result result = program.script(fmt::format("as_nobody {}{}", prefix, record));
    INFO(result.err);
    REQUIRE(result.status == 0);
    CHECK(lines(result.err).front() ==
          fmt::format("inlinegrind: recording with the built-in sampler, because perf {}", reason));
    program.check_time("main;both;first", 100);
    program.check_time("second", 300);
  }
}

TEST_CASE("recorders: if none works, the program does not start and each remedy is given") {
  LiveProgram program;
  compile(program, "gcc", "without_perf.c", "without-perf");
  const auto refusal = [&](const std::string& command) {
    const Result result = program.script(command + " -- ./app endless");
    CHECK(result.status == 1);
    CHECK_FALSE(program.exists("ready"));
    CHECK(program.must("ls tmp").empty());
    return result.err;
  };
  // In a sanitized build, LeakSanitizer needs ptrace itself and cannot run here.
  const std::string both = refusal(
      "ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 ./without-perf --or-ptrace inlinegrind --record");
  CHECK_CONTAINS(both, "perf_event_paranoid");
  CHECK_CONTAINS(both, "tracing is refused");
  CHECK_CONTAINS(refusal("./without-perf inlinegrind --record --perf-arg=-g"),
                 "perf_event_paranoid");
  for (const auto& [recorder, package] :
       {std::pair("perf", "linux-perf"), std::pair("valgrind", "install valgrind")}) {
    CHECK_CONTAINS(
        refusal(fmt::format("as_nobody PATH=bin inlinegrind --record --recorder {}", recorder)),
        package);
  }
}

TEST_CASE("recorders: $PERF is heeded, and a perf that does not run is passed over") {
  LiveProgram program;
  const std::string broken = program.with_tool("perf", "echo 'WARNING: perf not found'; exit 2");
  const std::string record = " inlinegrind --record -o out.pb.gz -- ./app signals";
  CHECK_CONTAINS(program.script("PERF=$(command -v perf) " + broken + record).err, "with perf");
  CHECK_CONTAINS(program.script("PERF=tools/perf" + record).err, "because perf does not run");
  CHECK_CONTAINS(program.script("PERF=nonesuch" + record).err, "$PERF is nonesuch");
}

TEST_CASE("recorders: an old perf is passed over where it would leave out the kernel's time") {
  LiveProgram program;
  if (trim(program.must("cat /proc/sys/kernel/perf_event_paranoid")) != "2")
    skip("this needs kernel.perf_event_paranoid=2");
  program.with_tool("old-perf", "[[ $* != *--buildid-mmap* ]] && exec perf \"$@\"");
  const Result result = program.script(
      "chmod 755 tools/*; as_nobody PERF=tools/old-perf inlinegrind --record -o out.pb.gz -- ./app "
      "kernel");
  CHECK_CONTAINS(result.err, "because this perf is too old");
  program.check_time("in_kernel", 400);
}

TEST_CASE("recorders: a perf with rights of its own samples the kernel") {
  need_tools({"setcap"});
  LiveProgram program;
  if (program.run("cp $(command -v perf) perf && setcap cap_perfmon,cap_syslog=ep perf").status !=
      0)
    skip("only root can give a program capabilities");
  const Result result =
      program.script("as_nobody PERF=./perf inlinegrind --record -o out.pb.gz -- ./app kernel");
  INFO(result.err);
  const Folded folded = program.stacks();
  CHECK(folded.inclusive("[kernel]") == 0);
  CHECK(folded.with("in_kernel").inclusive("vfs_read") > 0);
}

TEST_CASE(
    "recorders: Valgrind counts exactly, and a forked child does not count its parent again") {
  need_tools({"valgrind"});
  LiveProgram program;
  program.record("--recorder valgrind", "forks");
  // The loop has four nops, and two instructions to count and jump.
  const uint64_t counted = program.stacks().inclusive("count_to");
  CHECK(counted >= 600'000);
  CHECK(counted < 800'000);
  CHECK(program.must("ls tmp").empty());
}

TEST_CASE("recorders: options that a recorder cannot heed are refused") {
  Workspace workspace;
  for (const std::string arguments :
       {"--recorder perf", "--repeat 2", "--attach $$ --repeat 2", "--record --repeat 0 -- true",
        "--attach $$ --recorder valgrind", "--record --recorder valgrind --wall -- true",
        "--record --recorder builtin --perf-arg=-g -- true", "--record --recorder gprof -- true"}) {
    INFO(arguments);
    CHECK(workspace.inlinegrind(arguments).status == 2);
  }
}

}  // namespace test::record_choice
