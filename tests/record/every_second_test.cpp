// Whichever recorder samples, all of the program's time is in the profile.
#include "support/live_program.h"
#include "support/prelude.h"

namespace test::record_every_second {

TEST_CASE("every second: time in the kernel that perf may not sample is there by name") {
  LiveProgram program;
  if (trim(program.must("cat /proc/sys/kernel/perf_event_paranoid")) != "2")
    skip("this needs kernel.perf_event_paranoid=2");
  const Result result =
      program.script("as_nobody inlinegrind --record -o out.pb.gz -- ./app kernel");
  CHECK_CONTAINS(result.err, "recording with perf");
  CHECK_CONTAINS(result.err, "--recorder builtin charges it");
  // The kernel splits user from system time by its ticks, if the event is not a clock.
  check_share(program.stacks("--weight samples"), "first", 0.2);
  check_share(program.stacks("--weight samples"), "[kernel]", 0.8);
}

TEST_CASE("every second: processes too short for a sample still count") {
  LiveProgram program;
  for (const std::string& recorder : kSamplers) {
    INFO(recorder);
    // bash prints the processor time that the kernel charged it and its children.
    const Result result = program.script(
        fmt::format("inlinegrind --record --recorder {} -o out.pb.gz -- bash -c "
                    "'for n in {{1..300}}; do /bin/true; done; times' | tr 'ms' '  '",
                    recorder));
    double charged = 0;
    for (const std::string& seconds : words(result.out)) charged += std::stod(seconds);
    const Folded folded = program.stacks();
    if (!contains(result.err, "cycles"))
      CHECK(static_cast<double>(folded.total()) / 1e9 > 0.95 * charged - 0.005);
    CHECK(folded.total() > 0);
  }
}

TEST_CASE("every second: a stop does not end the recording, and the program stays stopped") {
  LiveProgram program;
  for (const std::string& recorder : kSamplers) {
    INFO(recorder);
    CHECK_LACKS(program.record("--wall --recorder " + recorder, "stops").err, "not so");
    program.must(
        "rm continued; inlinegrind out.pb.gz --event-filter cpu-clock -o out.pb.gz.new -f "
        "pprof; mv out.pb.gz.new out.pb.gz");
    program.check_time("first", 100);
    program.check_time("second", 300);
  }
}

TEST_CASE("every second: a thread that calls exec is followed into the new program") {
  LiveProgram program;
  for (const std::string& recorder : kSamplers) {
    INFO(recorder);
    program.record("--wall --recorder " + recorder, "thread_exec");
    const Folded folded = program.stacks();
    INFO(folded.text());
    const Folded work = folded.with("second");
    CHECK(work.total() - work.inclusive("[preempted]") > 220'000'000);
    // perf cannot tell when a thread woke, and without privileges not where it slept.
    CHECK(folded.inclusive("[blocked]") > 290'000'000);
    if (recorder != "builtin") continue;
    program.check_time("clock_nanosleep", 300);
    CHECK(folded.with("clock_nanosleep").inclusive("[blocked]") > 220'000'000);
  }
}

TEST_CASE("every second: threads that are asleep on attaching are there, with their stacks") {
  for (const std::string flags : {"", "-fno-omit-frame-pointer"}) {
    LiveProgram program(flags);
    for (const std::string& recorder : kSamplers) {
      const Result result = program.script(fmt::format(R"(
        serve hung; await asleep
        began=$(date +%s%N)
        inlinegrind --attach $server --recorder {} --wall --duration 0.3 -o out.pb.gz || exit
        echo $(($(date +%s%N) - began))
        await asleep)",
                                                       recorder));
      INFO(recorder, flags, result.err);
      REQUIRE(result.status == 0);
      const Folded folded = program.stacks().with("[blocked]");
      INFO(folded.text());
      for (const char* chain : {"start_thread;stuck;take_ledger", "main;hung;epoll_wait"}) {
        CHECK(folded.inclusive(chain) > 250'000'000);
        CHECK(folded.inclusive(chain) < std::stoull(result.out));
      }
    }
  }
}

TEST_CASE("every second: a deadlock lasts until Ctrl-C") {
  LiveProgram program;
  for (const std::string& recorder : kSamplers) {
    const Result result = program.script(fmt::format(R"(
      rm -f ready
      inlinegrind --record --recorder {} --wall -o out.pb.gz -- sh -c 'echo $$ >pid; exec ./app hung' &
      await test -e ready; server=$(<pid); await asleep
      sleep 0.4; kill -INT $!; wait $!)",
                                                     recorder));
    INFO(recorder, result.err);
    REQUIRE(result.status == 0);
    CHECK(program.stacks().with("stuck").inclusive("[blocked]") > 390'000'000);
  }
}

TEST_CASE("every second: attaching takes several ids, and children that exist already") {
  LiveProgram program;
  for (const std::string& recorder : kSamplers) {
    const Result result = program.script(fmt::format(R"sh(
      cp app other; ./other endless & other=$!
      await test -e ready
      serve prefork; await test -e ready
      inlinegrind --attach "$server $other" --recorder {} --duration 0.5 --keep kept.data -o out.pb.gz
      status=$?; kill $other; wait $other; rm ready; exit $status)sh",
                                                     recorder));
    INFO(recorder, result.err);
    REQUIRE(result.status == 0);
    const Folded folded = program.stacks();
    CHECK(folded.inclusive("prefork;serve") > 0);
    CHECK(folded.inclusive("endless;serve") > 0);
    CHECK(parse_callgrind(program.convert("kept.data -o -")).headers.find("cmd")->second ==
          "./app");
  }
}

TEST_CASE("every second: a process whose main thread has ended has its names") {
  LiveProgram program;
  for (const std::string& recorder : kSamplers) {
    const Result result = program.script(fmt::format(R"(
      serve main_exits; await grep -q ') Z' /proc/$server/stat
      inlinegrind --attach $server --recorder {} --duration 0.4 -o out.pb.gz)",
                                                     recorder));
    INFO(recorder, result.err);
    REQUIRE(result.status == 0);
    const Folded folded = program.stacks();
    CHECK(folded.inclusive("worker;serve") > 0);
    CHECK_FALSE(folded.mentions("[unknown]"));
  }
}

TEST_CASE("every second: root gets the names of a library that was replaced on disk") {
  LiveProgram program;
  if (program.run("cat /proc/$$/map_files/* >/dev/null").status != 0)
    skip("only root may read a process's deleted files");
  program.write("lib.c", R"(
    #include <fcntl.h>
    static inline __attribute__((always_inline)) void mix(void) { for (volatile int n = 0;; ++n); }
    void run(void) { creat("running", 0644); mix(); })");
  for (const std::string& recorder : kSamplers) {
    const Result result = program.script(fmt::format(R"(
      rm -f running; gcc -O2 -g -shared -fPIC lib.c -o lib.so
      serve plugins ./lib.so; await test -e running
      rm lib.so; echo 'void newer(void) {{}}' | gcc -shared -xc - -o lib.so
      inlinegrind --attach $server --recorder {} --duration 0.4 -o out.pb.gz)",
                                                     recorder));
    INFO(recorder, result.err);
    REQUIRE(result.status == 0);
    CHECK(program.stacks().inclusive("plugins;run;mix") > 0);
  }
}

TEST_CASE("every second: a child that outlives the program is mentioned, and left alone") {
  LiveProgram program;
  for (const std::string& recorder : kSamplers) {
    const std::string said = program.record("--recorder " + recorder, "becomes_daemon").err;
    const std::string advice = "ran on unrecorded; use --attach ";
    REQUIRE(contains(said, advice));
    const int child = std::stoi(said.substr(said.find(advice) + advice.size()));
    CHECK(program.must(fmt::format("cat /proc/{0}/comm; kill {0}", child)) == "app\n");
  }
}

}  // namespace test::record_every_second
