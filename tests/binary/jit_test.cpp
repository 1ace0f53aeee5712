#include "support/prelude.h"

namespace test::binary_jit {

// Returns node's process id.
std::string record_node(Workspace& workspace, const std::string& node_option) {
  need_tools({"node"});
  workspace.write("hot_loop.js", read_file(test_program("hot_loop.js")));
  record(workspace, "-k mono -g node " + node_option + " hot_loop.js >pid");
  return trim(workspace.read("pid"));
}

// V8 puts the tier before a function's name and the source position after it.
void check_time_is_in_hot_loop(const Folded& folded) {
  std::uint64_t in_loop = 0;
  for (const auto& [stack, weight] : folded.stacks) {
    const std::string leaf = split(stack, ';').back();
    in_loop += contains(leaf, "hotLoop") && leaf.ends_with("_[j]") ? weight : 0;
  }
  INFO(folded.text().substr(0, 3000));
  CHECK(in_loop > folded.total() / 5);
}

TEST_CASE("JIT: node's map file names generated code") {
  Workspace workspace;
  const std::string map = "/tmp/perf-" + record_node(workspace, "--perf-basic-prof") + ".map";
  const Result result = workspace.inlinegrind("-f folded --jit");
  std::filesystem::remove(map);
  check_time_is_in_hot_loop(parse_folded(result.out));
  CHECK_FALSE(to_folded(workspace, "").mentions("hotLoop"));
}

TEST_CASE("JIT: node's jitdump is read directly and after perf inject") {
  Workspace workspace;
  record_node(workspace, "--perf-prof");
  check_time_is_in_hot_loop(to_folded(workspace, "--jit"));
  workspace.must("perf inject --jit -i perf.data -o injected.data && rm jit-*.dump");
  check_time_is_in_hot_loop(to_folded(workspace, "--jit injected.data"));
}

TEST_CASE("JIT: a map file may have 0x prefixes and blanks and repeated names") {
  Workspace workspace;
  workspace.write(fmt::format("root/tmp/perf-{}.map", kTestPid),
                  "0x00007f0000001000 0x0000000000000100 run fast app.js:7\n"
                  "not a symbol\n"
                  "7f0000002000 80 run fast app.js:7\n");
  PerfDataBuilder builder;
  builder.comm("demo");
  builder.map(
      {.start = 0x7f0000000000, .size = 0x10000, .offset = 0x7f0000000000, .path = "//anon"});
  for (const std::uint64_t address : {0x7f0000001010, 0x7f000000207f, 0x7f0000002080}) {
    builder.sample({.ip = address});
  }
  workspace.write("perf.data", builder.file());
  const Folded folded = to_folded(workspace, "--symfs root");
  CHECK(folded.self("run fast app.js:7") == 2);
  CHECK(folded.total() == 3);
}

// A jitdump under construction, with times of 0.
class Jitdump {
 public:
  void load(std::uint64_t address, std::uint64_t serial, const std::string& name) {
    add(0, Bytes().u64(0).u64(address).u64(address).u64(kCodeSize).u64(serial).padded(name));
  }
  void move(std::uint64_t from, std::uint64_t to, std::uint64_t serial) {
    add(1, Bytes().u64(0).u64(to).u64(from).u64(to).u64(kCodeSize).u64(serial));
  }
  // Describes the code that is loaded next.
  void line(std::uint64_t address, const std::string& file, std::uint32_t number) {
    add(2, Bytes().u64(address).u64(1).u64(address).u32(number).u32(0).padded(file));
  }
  [[nodiscard]] const std::string& str() const { return bytes_.str(); }

 private:
  static constexpr std::uint64_t kCodeSize = 0x100;

  void add(std::uint32_t type, const Bytes& body) {
    bytes_.u32(type).u32(16 + body.str().size()).u64(0).raw(body.str());
  }

  Bytes bytes_ = Bytes().u32(0x4a695444).u32(1).u32(40).raw(std::string(28, '\0'));
};

TEST_CASE("JIT: a jitdump's moved code keeps its name and line, and damaged lines are counted") {
  Jitdump dump;
  dump.line(0x1000, "app.js", 7);
  dump.load(0x1000, 1, "moved");
  dump.move(0x1000, 0x3000, 1);
  dump.line(0x2000, "\x01\xfe\x02", 99);
  dump.load(0x2000, 2, "damaged");

  Workspace workspace;
  workspace.write("jit-1.dump", dump.str());
  PerfDataBuilder builder;
  builder.comm("demo");
  builder.map({.start = 0x9000, .size = 0x1000, .path = workspace.path("jit-1.dump")});
  builder.sample({.ip = 0x3010, .period = 3});
  builder.sample({.ip = 0x2010, .period = 4});
  workspace.write("perf.data", builder.file());

  const Result result = workspace.inlinegrind("-f folded --srcline");
  CHECK(result.out == "demo;damaged 4\ndemo;moved:app.js:7 3\n");
  CHECK_CONTAINS(result.err, "the source lines of 1 function are damaged");
}

}  // namespace test::binary_jit
