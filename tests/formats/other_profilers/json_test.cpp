#include "support/prelude.h"

// .cpuprofile and speedscope files, and the limits that all JSON shares.
namespace test::json_profiles {

Result fold(const std::string& text, const std::string& options = "") {
  Workspace workspace;
  workspace.write("in", text);
  return workspace.inlinegrind("-f folded in " + options);
}

void check_refused(const std::string& text, const std::string& cause) {
  const Result result = fold(text);
  CHECK(result.status == 1);
  CHECK_CONTAINS(result.err, cause);
}

std::string node(int id, const std::string& name, const std::string& rest) {
  return fmt::format(
      R"({{"id":{},"callFrame":{{"functionName":"{}","url":"file:///my%20app.js","lineNumber":{}}},{}}})",
      id, name, id * 10, rest);
}

/// The third sample was taken before the second.
const std::string kCpuprofile =
    R"({"nodes":[)" + node(1, "(root)", R"("children":[2,4])") + "," +
    node(2, "", R"("hitCount":1)") + "," + node(3, "work", R"("hitCount":2,"parent":2)") + "," +
    node(4, "(idle)", R"("hitCount":1)") +
    R"(],"startTime":1000000,"samples":[2,3,4,3],"timeDeltas":[100,50,-20,1000]})";

TEST_CASE("cpuprofile: each sample has the time since the one before it") {
  CHECK(fold(kCpuprofile).out == "(anonymous) 100\n(anonymous);work 1000\n(idle) 30\n");
  CHECK(fold(kCpuprofile, "--time 1.001,").out == "(anonymous);work 980\n");
  CHECK(fold(replace_all(replace_all(replace_all(kCpuprofile, ":4,", ":77,"), ",4,", ",77,"), ",4]",
                         ",77]"))
            .out == fold(kCpuprofile).out);
  const std::string counts = "(anonymous) 1\n(anonymous);work 2\n(idle) 1\n";
  CHECK(fold(kCpuprofile, "--weight samples").out == counts);
  CHECK(fold(kCpuprofile.substr(0, kCpuprofile.find(",\"startTime")) + "}").out == counts);
  CHECK(fold(kCpuprofile, "--srcline --event-filter samples")
            .out.starts_with("(anonymous):my app.js:21 1\n"));
}

TEST_CASE("cpuprofile: Node's own file has its function, its line and its process") {
  need_tools({"node"});
  Workspace workspace;
  const std::string pid =
      trim(workspace.must("node --cpu-prof " + quote(test_program("hot_loop.js"))));
  const Strings expected = words(workspace.must(
      "node -e 'const p = JSON.parse(fs.readFileSync(0)); console.log(p.samples.length, "
      "p.samples.filter(s => p.nodes.find(n => n.id == s).callFrame.functionName == \"hotLoop\")"
      ".length)' <CPU.*"));
  const Folded folded =
      to_folded(workspace, "--weight samples --srcline --only-pid " + pid + " CPU.*");
  CHECK(folded.total() == to_number(expected.at(0)));
  CHECK(folded.self("hotLoop:hot_loop.js:1") == to_number(expected.at(1)));
}

TEST_CASE("cpuprofile: a damaged or cut file is refused with its cause") {
  check_refused(replace_all(kCpuprofile, "[2,3,4,3]", "[2,3,4,9]"),
                "node 9 is used but not defined");
  check_refused(replace_all(kCpuprofile, ",1000]", "]"), "4 samples, but 3 times");
  check_refused(replace_all(kCpuprofile, "\"parent\":2", "\"parent\":3"), "its own ancestor");
  check_refused(replace_all(kCpuprofile, "[2,4]", "[2,3]"), "two parents");
  check_refused(kCpuprofile.substr(0, kCpuprofile.size() - 3), "cut short");
  check_refused(kCpuprofile + kCpuprofile, "more follows");
}

std::string speedscope(const std::string& profiles) {
  return R"({"profiles":[)" + profiles + R"(],"shared":{"frames":[{"name":"a"},{"name":"b"}]}})";
}

const std::string kSampled = R"({"type":"sampled","name":"Process 5 Thread 6 \"io\"","startValue":2,
  "samples":[[0,1],[0],[0,1],[]],"weights":[0.1,0.2,0.3,0.001],"unit":"seconds"})";
/// Nothing is open from 14 to 20, and a stays open to the end.
const std::string kEvented =
    R"({"type":"evented","name":"ui","unit":"milliseconds","endValue":25,"events":[
  {"type":"O","frame":0,"at":10},{"type":"O","frame":1,"at":11.5},{"type":"C","frame":1,"at":14},
  {"type":"C","frame":0,"at":14},{"type":"O","frame":0,"at":20}]})";

TEST_CASE("speedscope: sampled and evented profiles are threads, with their times") {
  const std::string both = speedscope(kSampled + "," + kEvented);
  CHECK(fold(both).out ==
        "io 1000000\nio;a 200000000\nio;a;b 400000000\nui;a 6500000\nui;a;b 2500000\n");
  CHECK(fold(speedscope(kSampled), "--tid --weight samples").out ==
        "io-5/6 1\nio-5/6;a 1\nio-5/6;a;b 2\n");
  CHECK(fold(both, "--time 0.011,0.012").out == "ui;a 500000\nui;a;b 500000\n");
  CHECK(fold(speedscope(kSampled), "--time ,+200ms").out == "io;a 100000000\nio;a;b 100000000\n");
}

TEST_CASE("json: times in microseconds and in nanoseconds merge, also over time") {
  Workspace workspace;
  workspace.write("v8", kCpuprofile);
  workspace.write("ui", speedscope(kEvented));
  for (const std::string inputs : {"v8 ui", "ui v8"}) {
    workspace.convert("-o all.perf-script " + inputs);
    CHECK(to_folded(workspace, "all.perf-script").total() == 1'130'000 + 9'000'000);
  }
}

TEST_CASE("speedscope: weights without a unit keep their total") {
  const Result result = fold(
      speedscope(R"({"unit":"none","samples":[[0],[1],[0]],"weights":[100.5,200.25,100.25]})"));
  CHECK(result.out == "a 201\nb 200\n");
  CHECK_CONTAINS(result.err, "rounded");
}

TEST_CASE("speedscope: a damaged file is refused with its cause") {
  check_refused(speedscope(replace_all(kSampled, "[0],", "[2],")),
                "frame 2 is used but not defined");
  check_refused(speedscope(replace_all(kSampled, ",0.001", "")), "4 samples, but 3 weights");
  check_refused(speedscope(replace_all(kSampled, "0.2", "1e30")), "too large");
  check_refused(speedscope(replace_all(kEvented, "\"C\",\"frame\":1", "\"C\",\"frame\":0")),
                "innermost");
  check_refused(speedscope(replace_all(kEvented, "11.5", "9")), "comes after");
}

TEST_CASE("json: input past a limit is refused") {
  const std::string start = R"({"timeDeltas":[],"other":)";
  check_refused(start + std::string(100'000, '['), "limit of 1000 levels");
  check_refused(start + '"' + std::string(17 << 20, 'x'), "limit of 16 MiB");
  const auto deep = [](std::size_t frames) {
    return speedscope(R"({"weights":[1],"samples":[[)" + join(Strings(frames, "0"), ",") + "]]}");
  };
  check_refused(deep(100'001), "limit of 100000");
  check_refused(replace_all(deep(10'000), "\"a\"", '"' + std::string(100'000, 'x') + '"'),
                "limit of 1024 MiB");
}

TEST_CASE("json: other kinds are refused by name") {
  check_refused(R"({"traceEvents":[{"ph":"X"}]})", "Chrome");
  check_refused(R"([{"name":"f","ph":"B"},)", "Chrome");
  check_refused(R"({"resourceProfiles":[]})", "OTLP");
  check_refused(R"({"head":{"callFrame":{"functionName":"f"},"selfSize":8},"samples":[]})",
                "JSON of another kind");
}

TEST_CASE("speedscope: many weights that are not binary fractions add up without drift") {
  constexpr int kSamples = 30'000;
  std::string samples = "[0]";
  std::string weights = "0.7";
  for (int count = 1; count < kSamples; ++count) {
    samples += ",[0]";
    weights += ",0.7";
  }
  const Result result = fold(fmt::format(
      R"({{"profiles":[{{"type":"sampled","unit":"seconds","samples":[{}],"weights":[{}]}}],)"
      R"("shared":{{"frames":[{{"name":"main"}}]}}}})",
      samples, weights));
  CHECK(parse_folded(result.out).total() == kSamples * uint64_t{700'000'000});
}

}  // namespace test::json_profiles
