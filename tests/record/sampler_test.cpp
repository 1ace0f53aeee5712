// The built-in sampler leaves the program as it is, and sees all of it.
#include "support/live_program.h"
#include "support/prelude.h"

namespace test::record_sampler {

const std::string kBuiltin = "--recorder builtin";

TEST_CASE("sampler: waits and transfers end as they do without it") {
  LiveProgram program;
  for (const char* wall : {"", " --wall"}) {
    for (const std::string mode : {"polls", "transfers"}) {
      const Result result = program.record(kBuiltin + wall, mode);
      INFO(mode, wall);
      CHECK_LACKS(result.err, "not so");
      CHECK_LACKS(result.err, "status");
    }
  }
}

TEST_CASE("sampler: signals reach their handlers and end waits, and the status is the program's") {
  LiveProgram program;
  for (const char* wall : {"", " --wall"})
    CHECK_CONTAINS(program.record(kBuiltin + wall, "signals").err, "./app ended with status 7");
}

TEST_CASE("sampler: time in the kernel goes to the calling code, and no read is cut short") {
  LiveProgram program;
  CHECK_LACKS(program.record(kBuiltin, "kernel").err, "not so");
  program.check_time("in_kernel", 400);
  program.check_time("first", 100);
}

TEST_CASE("sampler: frequent brief calls do not catch the samples") {
  LiveProgram program;
  program.record(kBuiltin, "calls");
  // The call takes under 1% of the time. Uncorrected, it would get a fifth of the samples.
  const Folded folded = program.stacks();
  INFO(folded.text());
  CHECK(folded.share("brief_call") < 0.08);
}

TEST_CASE("sampler: stacks of a megabyte are whole, in any thread") {
  LiveProgram program;
  program.record(kBuiltin + " --no-repair", "deep");
  const Folded deepest = program.stacks().with("second");
  CHECK(deepest.mentions("_start;"));
  CHECK(deepest.mentions("start_thread;"));
  for (const auto& [stack, cost] : deepest.stacks) {
    CHECK(std::ranges::count(split(stack, ';'), "descend") == 2000);
    CHECK_LACKS(stack, "[truncated]");
  }
}

TEST_CASE("sampler: a thousand threads are all there") {
  LiveProgram program;
  program.record(kBuiltin + " --wall", "threads");
  const Strings ids =
      lines(program.must("inlinegrind out.pb.gz -f xml | grep '\"tid\"' | sort -u"));
  CHECK(ids.size() == 1001);
  CHECK(program.stacks().share("idle") > 0.5);
}

TEST_CASE("sampler: a library that takes another's place gets its own names") {
  LiveProgram program;
  for (const std::string name : {"one", "two"}) {
    program.write(name + ".c", fmt::format(R"(
      #include <time.h>
      __attribute__((noinline)) void {0}(void) {{
        for (clock_t end = clock() + 150000; clock() < end;)
          for (volatile int n = 0; n < 100000; ++n);
      }}
      void run(void) {{ {0}(); __asm__(""); }})",
                                           name));
    program.must(fmt::format("gcc -O2 -g -shared -fPIC {0}.c -o {0}.so", name));
  }
  program.record(kBuiltin, "plugins ./one.so ./two.so");
  program.check_time("run;one", 150);
  program.check_time("run;two", 150);
}

TEST_CASE("sampler: waiting for a CPU is told from blocking") {
  LiveProgram program;
  const double queued = std::stod(program.record("--wall", "run_queue").out);
  const Folded own = program.stacks().with("run_queue");
  const auto millis_in = [&](std::string_view mark) {
    return static_cast<double>(own.inclusive(mark)) / 1e6;
  };
  INFO(own.text());
  // The 50 sleeps take a little over a millisecond each. The sampler's own stops count as queued.
  CHECK(millis_in("[preempted]") > 0.7 * queued);
  CHECK(millis_in("[blocked]") < 80 + 0.3 * queued);
}

TEST_CASE("sampler: a kept file is an ordinary input, also for perf, and outlives a rebuild") {
  LiveProgram program;
  program.record(kBuiltin + " --wall --keep kept.data", "replaced");
  const Folded live = program.stacks();
  program.must("rm app; echo 'int main(){}' | gcc -xc - -o app");
  CHECK(to_folded(program, "--wall kept.data").text() == live.text());
  CHECK(to_folded(program, "kept.data").sampled() ==
        perf_totals(program, "kept.data").at("cpu-clock").period);
  CHECK_CONTAINS(program.convert("-f json kept.data"), "built-in sampler");
}

TEST_CASE("sampler: a program that needs ptrace itself is told so, and a debugger still works") {
  need_tools({"gdb"});
  LiveProgram program;
  const Result debugged = program.script(
      "inlinegrind --record --recorder builtin -o out.folded -- gdb -nx -batch -ex run --args "
      "./app forks");
  CHECK_CONTAINS(debugged.out, "exited normally");
  CHECK_CONTAINS(debugged.err, "gdb uses ptrace itself");

  compile(program, "gcc -fsanitize=leak -pthread", "recorded.c", "app", "-ldl");
  CHECK_CONTAINS(program.record(kBuiltin, "both").err, "ASAN_OPTIONS=detect_leaks=0");
  const Result chosen = program.record("--wall", "both");
  CHECK_CONTAINS(chosen.err, "recording with perf");
  CHECK_LACKS(chosen.err, "status");
}

}  // namespace test::record_sampler
