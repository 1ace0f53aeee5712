#include "support/pprof.h"
#include "support/prelude.h"

namespace test::detection {

std::string input(const std::string& name) { return read_file(test_input(name)); }

const std::string kGrowthText =
    "heap profile: 3: 96 [3: 96] @ growthz\n3: 96 [3: 96] @ 0x401100 0x401200\n";

Result fold(const std::string& text) {
  Workspace workspace;
  workspace.write("in", text);
  return workspace.inlinegrind("-f folded in");
}

TEST_CASE("detection: another tool's text is refused by its name") {
  const std::vector<std::pair<std::string, std::string>> texts = {
      {"pprof's text form", kGrowthText},
      {"pprof's text form",
       "goroutine profile: total 2\n2 @ 0x43a0f6 0x468a41\n#\t0x43a0f5\tmain.wait+0x15\t/m.go:4\n"},
      {"pprof's text form", "--- mutex:\ncycles/second=1000\n900 3 @ 0x47 0x48\n"},
      {"goroutines", "goroutine 1 [running]:\nmain.main()\n\t/src/m.go:9 +0x1d\n"},
      {"perf report", input("perf-report.txt")},
      {"perf report", "    61.20%  demo  demo  [.] work\n    38.80%  demo  libc.so.6  [.] read\n"},
      {"perf stat", "\n Performance counter stats for './demo':\n\n    1200      cycles:u\n"},
      {"ftrace",
       "# tracer: nop\n  demo-412   [001] d..2.  10.500000: sched_switch: next_prio=120\n"},
      {"bpftrace", "Attaching 1 probe...\n\n@[demo]: 12\n"},
      {"GDB", "#0  0x4005d0 in work () at a.c:3\n#1  0x400600 in main () at a.c:9\n"},
      {"ms_print", "-----\nCommand:            ./demo\nMassif arguments:   (none)\n"},
      {"JSON", "{\n  \"startTime\": 12,\n  \"endTime\": 99\n}\n"}};
  for (const auto& text : texts) {
    INFO(text.second);
    const Result result = fold(text.second);
    CHECK(result.status == 1);
    CHECK_CONTAINS(result.err, text.first);
  }
}

TEST_CASE("detection: pprof converts its text form as the refusal says") {
  Workspace workspace;
  workspace.write("heap.txt", kGrowthText);
  go_pprof(workspace, "-proto -output heap.pb.gz heap.txt");
  CHECK(to_xml(workspace, "heap.pb.gz").total("objects") == 3);
}

TEST_CASE("detection: text that only has some numbers in it is no profile") {
  for (const std::string text :
       {"     83 main;work\n     45 main;rest\n",                    // uniq -c
        "0000000000401000 T main\n0000000000401020 T work\n",        // nm
        "server 12 INFO: starting up\nserver 12 WARN: slow disk\n",  // a log
        "all:\n\tcc -O2 demo.c\n\tadd 1 file\n",                     // a makefile
        "NAME      SIZE\nalpha     disk  12\nbeta      tape  7\n",   // a table
        "The run failed.\nExit code 1\n", "events:\n  - push\n"}) {
    INFO(text);
    const Result result = fold(text);
    CHECK(result.status == 1);
    CHECK_CONTAINS(result.err, "unknown format");
  }
}

TEST_CASE("detection: folded stacks may look like the start of another format") {
  CHECK(parse_folded(fold(input("empty-stack.folded")).out).total() == 118);
  CHECK(fold(input("events-namespace.folded")).out == "events::run;work 3\nmain;f 2\n");
  CHECK(fold(" 5\nmain 2\n").out == "[unknown] 5\nmain 2\n");
  CHECK(fold("main             401136\nwork                 12\n").out == "main 401136\nwork 12\n");
  CHECK(fold("main;f            401136\n").out == "main;f 401136\n");
  for (const std::string text : {"events: poll;wait 4\n", "events: 4\n", "add (a.py:1);face 4\n",
                                 "@[main;f 4\n", "unix`start;unix`idle 4\n", "12.5% done;f 4\n"}) {
    CHECK(fold(text).out == text);
  }
}

TEST_CASE("detection: perf's samples count after whatever the program printed") {
  const std::string sample = "demo 412 10.500000: 7 cycles:\n\t4005d0 work (/opt/demo)\n";
  for (const std::string before : {"{\"answer\": 42}\n", " 99.50% done\n", "a 1\nb 2\nc 3\n"}) {
    CHECK(fold(before + sample).out == "demo;work 7\n");
  }
  CHECK(fold("events: 412 10.500000: 7 cycles:\n\t4005d0 work (/opt/demo)\n").out ==
        "events:;work 7\n");
}

TEST_CASE("detection: perf's text is known under the sparsest choices of fields") {
  need_tools({"perf"});
  // A short id is indented and a long one is not. An address without letters looks like a count.
  const std::vector<std::pair<std::uint32_t, std::uint64_t>> threads_and_addresses = {
      {412, 0x7f144e04d326}, {31286, 0x561234567136}, {4000100, 0x401136}};
  for (const auto& [thread, address] : threads_and_addresses) {
    Workspace workspace;
    PerfDataBuilder builder;
    builder.comm("demo", thread);
    constexpr std::uint64_t kSamples = 3;
    for (std::uint64_t made = 0; made < kSamples; ++made) {
      builder.sample({.ip = address,
                      .chain = {PERF_CONTEXT_USER, address, address + 0x10},
                      .period = 250000,
                      .pid = thread});
    }
    workspace.write("perf.data", builder.file());
    for (const std::string fields :
         {"ip", "ip -G", "ip,sym", "ip,sym -G", "comm,ip", "comm,ip -G", "tid,ip -G", "event,ip -G",
          "pid,tid,period,ip -G", "comm,event", "time,ip", "time,ip -G", "period,ip,sym",
          "comm,tid,time"}) {
      workspace.must("perf script -F " + fields + " >perf.txt");
      INFO(workspace.read("perf.txt"));
      const Folded folded = to_folded(workspace, "--no-binaries --weight samples --addrs perf.txt");
      CHECK(folded.total() == kSamples);
      if (contains(fields, "ip")) CHECK_CONTAINS(folded.text(), fmt::format("<{:x}>", address));
    }
  }
}

TEST_CASE("folded reader: fractions keep their total, and the rounding is said") {
  const Result given = fold(input("fractions.folded"));
  CHECK(parse_folded(given.out).total() == 100);
  CHECK_CONTAINS(given.err, "rounded");
  CHECK_LACKS(given.err, "warning");

  // Fractions of one stack add up before they are rounded.
  CHECK(fold("a 0.25\nb 100.7\na 0.25\nc 200.3\na 0.5\nd 3.\n").out == "a 1\nb 101\nc 200\nd 3\n");
  CHECK(fold("a;b -1.75\na;c 300.75\n").out == "a;b -2\na;c 301\n");
}

TEST_CASE("folded reader: weights that rounding would distort draw a remedy that works") {
  Workspace workspace;
  workspace.write("in", "main;a 0.4\nmain;b 0.35\nmain;c 0.25\n");
  const Result result = workspace.inlinegrind("--strict -f folded in");
  CHECK(result.status == 1);
  REQUIRE(contains(result.err, "awk "));
  workspace.must(lines(result.err.substr(result.err.find("awk "))).at(0) + " in >scaled");
  CHECK(workspace.convert("--strict -f folded scaled") == "main;a 400\nmain;b 350\nmain;c 250\n");
}

}  // namespace test::detection
