#include "support/chain_program.h"
#include "support/prelude.h"

namespace test::script_writer {

// The words of each sample's header.
std::vector<Strings> headers_of(const std::string& text) {
  std::vector<Strings> headers;
  for (const std::string& line : lines(text)) {
    if (!line.empty() && line[0] != '\t' && line[0] != '#') {
      headers.push_back(words(line));
    }
  }
  return headers;
}

TEST_CASE("perf-script writer: perf's samples and times, with our stacks") {
  Workspace workspace;
  record_chain(workspace);
  workspace.convert("-o out.perf-script");
  const auto expected =
      headers_of(workspace.must("perf script --ns -F comm,pid,tid,time,period,event"));
  REQUIRE(expected.size() > 10);
  const bool same = headers_of(workspace.read("out.perf-script")) == expected;
  CHECK(same);

  const Folded stacks = to_folded(workspace, "--mark-inlines --tid perf.data");
  check_all_work_in(to_folded(workspace, "--weight samples perf.data"), kChain);
  CHECK(to_folded(workspace, "--mark-inlines --tid out.perf-script").text() == stacks.text());
}

TEST_CASE("perf-script writer: what filters made of a stack stays when it is read back") {
  Workspace workspace;
  construct_chain_recording(workspace, build_chain(workspace));
  workspace.convert("--hide 'drive|work' -o out.perf-script");
  CHECK(workspace.convert("--strict -f folded out.perf-script") ==
        "chain;main;geo::Runner::run;geo::spin<long> 1\n");
}

// Two threads out of order, with what the viewers' patterns stumble over.
const std::string kAwkward =
    "q 7/8 2.000000003: 30 cycles:\n"
    "\t20 (anonymous namespace)::step(int) (inlined)\n\t20 main (/opt/My App (x86)/demo)\n\n"
    "Disk IO 7/9 1.000000001: 10 cycles:\n\t30 [unknown] (/opt/lib.so)\n\t40 start "
    "(/opt/lib.so)\n\n"
    "q 7/8 2.500000000: 50 cycles:\n\t50 main (/opt/My App (x86)/demo)\n\n"
    "q 7/8 2.000000002: 20 cycles:\n\t50 main (/opt/My App (x86)/demo)\n\n";

TEST_CASE("perf-script writer: samples come in time order, and names come back whole") {
  Workspace workspace;
  workspace.write("in.txt", kAwkward + "q 7/8 1.5: 4 faults:\n\t50 touch (/opt/lib.so)\n\n");
  workspace.convert("in.txt -o out.perf-script");
  Strings order;
  for (const Strings& header : headers_of(workspace.read("out.perf-script"))) {
    order.push_back(header.at(header.size() - 2));
  }
  CHECK(order == Strings{"10", "4", "20", "30", "50"});
  CHECK(workspace.convert("-f folded --mark-inlines out.perf-script") ==
        "Disk_IO;start;[lib.so] 10\nq;main 70\nq;main;(anonymous namespace)::step_[i] 30\n");
  CHECK(workspace.convert("-f folded --event-filter faults out.perf-script") == "q;touch 4\n");
}

TEST_CASE("perf-script writer: a hybrid CPU's samples are written once") {
  Workspace workspace;
  workspace.write("in.txt",
                  "demo 7 1.0: 30 cpu_core/cycles/:\n\t50 main (/opt/demo)\n\n"
                  "demo 7 2.0: 4 cpu_atom/cycles/:\n\t50 main (/opt/demo)\n\n");
  const Result result = workspace.inlinegrind("-f perf-script in.txt");
  CHECK(headers_of(result.out).size() == 2);
  CHECK_LACKS(result.err, "warning");
  CHECK(workspace.convert("-f perf-script in.txt | inlinegrind -f folded -") == "demo;main 34\n");
}

TEST_CASE("perf-script writer: cost without times is refused, or said to be left out") {
  Workspace workspace;
  workspace.write("in.folded", "main 5\n");
  const Result refused = workspace.inlinegrind("-f perf-script in.folded");
  CHECK(refused.status == 1);
  CHECK_CONTAINS(refused.err, "times");
  workspace.write("in.txt", kAwkward + "q 7/8 110 cycles:\n\t50 main (/opt/demo)\n\n");
  CHECK_CONTAINS(workspace.inlinegrind("-f perf-script in.txt").err, "50.0% of the cost");
}

// Runs tests/viewers/VIEWER.mjs, which prints the stacks that the npm `package` imported.
std::string imported_by(const std::string& viewer, const std::string& package,
                        const std::string& input = kAwkward, const std::string& options = "",
                        const std::string& viewer_options = "") {
  need_tools({"node"});
  need_file(source_dir() / "tests/node_modules" / package);
  Workspace workspace;
  workspace.write("in.txt", input);
  workspace.convert("in.txt -o out.perf-script " + options);
  return workspace.must(fmt::format("node {} out.perf-script {}",
                                    quote(source_dir() / "tests/viewers" / (viewer + ".mjs")),
                                    viewer_options));
}

const std::string kInStep = "q;main;::(anonymous namespace)::step(int)";

TEST_CASE("perf-script writer: the Firefox Profiler imports every sample and frame") {
  Strings samples = lines(imported_by("firefox_profiler", "@firefox-devtools/profiler-cli"));
  std::ranges::sort(samples);
  CHECK(samples == Strings{"Disk IO;start;[unknown]", "q;main", "q;main", kInStep});
}

TEST_CASE("perf-script writer: speedscope imports every frame, in the order of time") {
  need_tools({"chromium"});
  CHECK(lines(imported_by("speedscope", "speedscope")) ==
        Strings{"Disk IO;start;??? (/opt/lib.so)", "q;main", kInStep, "q;main"});
}

// Rounds of work, sampled once a millisecond, each followed by a wait.
std::string work_and_waits(int rounds, int work_micros, int wait_micros) {
  std::string text;
  int now = 0;
  const auto add = [&](const std::string& rest) {
    text += fmt::format("app 7/7 {}.{:06}: {}\n", 100 + now / 1'000'000, now % 1'000'000, rest);
  };
  add("PERF_RECORD_SWITCH IN");
  for (int round = 0, worked = 0; round < rounds; ++round) {
    for (int step = 0; step < work_micros; ++step) {
      ++now;
      if (++worked % 1000 == 0) add("1000000 cpu-clock:\n\t10 compute (/x/app)\n");
    }
    add("1 context-switches:\n\t20 wait_for_db (/x/app)\n");
    add("PERF_RECORD_SWITCH OUT");
    now += wait_micros;
    add("PERF_RECORD_SWITCH IN");
  }
  return text;
}

// 10 samples on one kind of core, and then 90 on the other.
std::string hybrid_recording() {
  std::string text;
  for (int index = 0; index < 100; ++index) {
    text += fmt::format("app 7/7 100.{:03}000: 3000000 cpu_{}/cycles/P:\n\t10 {} (/x/app)\n\n",
                        index, index < 10 ? "atom" : "core", index < 10 ? "startup" : "hot_loop");
  }
  return text;
}

// Of lines that end in a weight, or else weigh 1.
double share_in(const std::string& stacks, const std::string& function) {
  double part = 0;
  double whole = 0;
  for (const std::string& line : lines(stacks)) {
    const Strings fields = split(line, '\t');
    const double weight = fields.size() > 1 ? std::stod(fields[1]) : 1;
    whole += weight;
    part += contains(line, function) ? weight : 0;
  }
  return part / whole;
}

TEST_CASE("perf-script writer: long and short waits get lines by their time, and keep their sums") {
  Workspace workspace;
  for (const auto& [rounds, work, wait] :
       {std::tuple(5, 40'000, 360'000), std::tuple(2000, 90, 10), std::tuple(300, 1000, 1400)}) {
    workspace.write("in.txt", work_and_waits(rounds, work, wait));
    workspace.convert("--wall in.txt -o out.perf-script");
    const auto count_of = [&](const std::string& name) {
      return std::stod(workspace.must("grep -c " + name + " out.perf-script"));
    };
    CHECK(count_of("wait_for_db") / count_of("wall:") ==
          doctest::Approx(1.0 * wait / (work + wait)).epsilon(0.005));
    const Folded folded = to_folded(workspace, "out.perf-script");
    CHECK(folded.inclusive("wait_for_db") == std::uint64_t{1000} * rounds * wait);
    CHECK(folded.inclusive("compute") == std::uint64_t{1000} * rounds * work);
  }
}

TEST_CASE("perf-script writer: the Firefox Profiler shows waits at their share") {
  CHECK(share_in(imported_by("firefox_profiler", "@firefox-devtools/profiler-cli",
                             work_and_waits(5, 40'000, 360'000), "--wall"),
                 "wait_for_db") == doctest::Approx(0.9).epsilon(0.005));
}

TEST_CASE("perf-script writer: speedscope shows waits, and both kinds of core, at their shares") {
  need_tools({"chromium"});
  CHECK(share_in(imported_by("speedscope", "speedscope", work_and_waits(5, 40'000, 360'000),
                             "--wall", "--weights"),
                 "wait_for_db") == doctest::Approx(0.9).epsilon(0.005));
  CHECK(share_in(imported_by("speedscope", "speedscope", hybrid_recording(), "", "--weights"),
                 "hot_loop") == doctest::Approx(0.9).epsilon(0.005));
}

}  // namespace test::script_writer
