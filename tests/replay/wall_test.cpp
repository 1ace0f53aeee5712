#include <fmt/format.h>

#include "support/perf_data_builder.h"
#include "support/prelude.h"
#include "support/xml_profile.h"

namespace test::replay_wall {

using Stacks = std::map<std::string, std::uint64_t>;

constexpr std::uint64_t kMilli = 1'000'000;

std::string header(const std::string& thread, int millis) {
  return fmt::format("{} 7/{} 10.{:03}000: ", thread, thread == "app" ? 7 : 8, millis);
}

std::string note(const std::string& thread, int millis, const std::string& record) {
  return header(thread, millis) + "PERF_RECORD_" + record + "\n";
}

std::string sample(const std::string& thread, int millis, const std::string& event,
                   const std::string& function) {
  return fmt::format("{}{}:\n\t{:x} {}+0x1 (/opt/demo)\n\t9001 main+0x1 (/opt/demo)\n\n",
                     header(thread, millis), event, 0x1000 + 16 * function[0], function);
}

std::string tick(const std::string& thread, int millis, const std::string& function) {
  return sample(thread, millis, "10000000 cpu-clock", function);
}

std::string leave(const std::string& thread, int millis, const std::string& function,
                  const std::string& why = "") {
  return sample(thread, millis, "1 context-switches/period=1/", function) +
         note(thread, millis, "SWITCH OUT " + why);
}

// "app" lives from 0 to 200 ms. "pool" is born at 20 ms, and still waits at the end.
const std::string kRun =
    note("app", 0, "SWITCH IN") + tick("app", 10, "parse") + note("app", 20, "FORK(7:8):(7:7)") +
    tick("app", 20, "parse") + note("pool", 22, "SWITCH IN") + leave("app", 25, "fetch") +
    leave("pool", 26, "idle") + note("app", 125, "SWITCH IN") + tick("app", 130, "render") +
    leave("app", 135, "render", "preempt") + note("app", 190, "SWITCH IN") +
    tick("app", 195, "render") + note("app", 200, "EXIT(7:7):(1:1)");

Stacks millis_of(Workspace& workspace, const std::string& arguments) {
  Stacks stacks = to_folded(workspace, "--wall " + arguments).stacks;
  for (auto& [stack, weight] : stacks) weight /= kMilli;
  return stacks;
}

TEST_CASE("wall: every moment of a thread's life is charged once") {
  Workspace workspace;
  workspace.write("in", kRun);
  CHECK(millis_of(workspace, "in") == Stacks{{"app;main;parse", 20},
                                             {"app;main;fetch;[blocked]", 100},
                                             {"app;main;render", 25},
                                             {"app;main;render;[preempted]", 55},
                                             {"pool;[preempted]", 2},
                                             {"pool;[running]", 4},
                                             {"pool;main;idle;[blocked]", 174}});
  CHECK(to_folded(workspace, "--wall --event-filter off-cpu in").total() == 331 * kMilli);
  CHECK(to_folded(workspace, "--wall --event-filter cpu-clock in").total() == 40 * kMilli);
  CHECK_FALSE(to_folded(workspace, "in").mentions("[blocked]"));
}

TEST_CASE("wall: stored results keep the events, and wall stays the first") {
  Workspace workspace;
  workspace.write("in", kRun);
  workspace.convert("--wall in -o out.xml -o out.pb.gz -o callgrind.out");
  for (const std::string stored : {"out.xml", "out.pb.gz", "callgrind.out"}) {
    INFO(stored);
    CHECK(to_folded(workspace, stored).total() == 380 * kMilli);
    CHECK(to_folded(workspace, stored).self("[preempted]") == 57 * kMilli);
  }
}

TEST_CASE("wall: a span takes its part of a wait that began before it") {
  Workspace workspace;
  workspace.write("in", kRun);
  CHECK(millis_of(workspace, "--time 10.050,10.080 in") ==
        Stacks{{"app;main;fetch;[blocked]", 30}, {"pool;main;idle;[blocked]", 30}});
  CHECK(to_folded(workspace, "--wall --only-comm app in").total() == 200 * kMilli);
}

TEST_CASE("wall: a thread that was asleep before the recording has waited since its start") {
  Workspace workspace;
  workspace.write("in", "pool 0/0 0.000000: PERF_RECORD_COMM: pool:7/8\n" +
                            note("app", 0, "SWITCH IN") + tick("app", 10, "parse") +
                            note("pool", 70, "SWITCH IN") + tick("pool", 80, "serve"));
  CHECK(millis_of(workspace, "--only-comm pool in") ==
        Stacks{{"pool;[blocked]", 70}, {"pool;main;serve", 10}});
}

TEST_CASE("wall: the report says who waited most, and where") {
  Workspace workspace;
  workspace.write("in", kRun);
  const std::string report = workspace.convert("--wall -f report in");
  const Strings section = lines(report.substr(report.find("Who waited most")));
  INFO(report);
  for (const char* part : {"45.8%", "pool", "idle", "[blocked]"})
    CHECK_CONTAINS(section.at(2), part);
  for (const char* part : {"26.3%", "app", "fetch"}) CHECK_CONTAINS(section.at(3), part);
  CHECK_CONTAINS(report, "--only-comm");
  CHECK_LACKS(workspace.convert("-f report in"), "Who waited");
}

TEST_CASE("wall: without switches it is refused, and without their stacks it gives totals") {
  Workspace workspace;
  workspace.write("plain", tick("app", 10, "parse"));
  const Result refused = workspace.inlinegrind("--wall -f folded plain");
  CHECK(refused.status == 1);
  CHECK_CONTAINS(refused.err, "--switch-events");
  CHECK(workspace.inlinegrind("--wall --only-cpu 1 plain").status == 2);

  workspace.write("bare", tick("app", 10, "parse") + note("app", 10, "SWITCH OUT") +
                              note("app", 50, "SWITCH IN"));
  const Result totals = workspace.inlinegrind("--wall -f folded bare");
  CHECK(parse_folded(totals.out).stacks.at("app;[blocked]") == 40 * kMilli);
  CHECK_CONTAINS(totals.err, "kernel.perf_event_paranoid");
}

TEST_CASE("wall: perf record --off-cpu brings its waits as sums without a time") {
  Workspace workspace;
  PerfDataBuilder builder({{.name = "cpu-clock"}, {.name = "offcpu-time"}});
  builder.comm("app");
  builder.map({.start = 0x1000, .size = 0x1000, .path = "/opt/demo"});
  builder.sample({.ip = 0x1100, .period = 3 * kMilli});
  builder.set_time(~std::uint64_t{0} << 32);
  builder.sample({.ip = 0x1200, .period = 40 * kMilli, .event = 1});
  workspace.write("perf.data", builder.file());
  CHECK(millis_of(workspace, "") == Stacks{{"app;[demo]", 3}, {"app;[demo];[blocked]", 40}});
  CHECK(to_folded(workspace, "--time 0%,50%").total() == 3 * kMilli);
}

void check_against_own_clock(const Result& run) {
  INFO(run.err, run.out);
  REQUIRE(run.status == 0);
  const Folded folded = parse_folded(run.out);
  if (contains(run.err, "kernel.perf_event_paranoid")) {
    // The main thread and the holder of the lock wait for 0.6 and 0.4 seconds.
    CHECK(folded.self("[blocked]") > 900 * kMilli);
    return;
  }
  int steps = 0;
  for (const std::string& line : lines(run.err)) {
    if (!line.starts_with("took ")) continue;
    const Strings step = words(line);
    const auto took = static_cast<double>(to_number(step.at(2)));
    const auto charged = static_cast<double>(folded.inclusive(step.at(1)));
    MESSAGE(step.at(1), ": ", charged / took);
    CHECK(std::abs(charged - took) < 0.03 * took);
    ++steps;
  }
  CHECK(steps == 4);
  CHECK(folded.with("doze").share("[blocked]") > 0.9);
  CHECK(folded.with("compute").share("[blocked]") < 0.1);
}

TEST_CASE("wall: each function takes as long as the program's own clock says") {
  need_perf();
  Workspace workspace;
  compile(workspace, "gcc -O2 -g -pthread", "waits.c", "waits");
  const Result run = workspace.inlinegrind(
      "--record --recorder perf --wall --keep kept.data -f folded -- ./waits");
  check_against_own_clock(run);

  workspace.must(
      "perf script -i kept.data --ns -G --show-switch-events --show-task-events | grep -v "
      "inlinegrind-run >text");
  CHECK(to_folded(workspace, "--wall --event-filter off-cpu text").total() ==
        to_folded(workspace, "--wall --event-filter off-cpu kept.data").total());
}

}  // namespace test::replay_wall
