#include "support/chain_program.h"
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
  // perf takes the mode of the files that it makes for the protection of their mappings.
  workspace.must("umask 077 && perf inject --jit -i perf.data -o injected.data && rm jit-*.dump");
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

TEST_CASE("JIT: a map file names the code in a mapped file that is not ELF") {
  Workspace workspace;
  const ChainAddresses at = build_chain(workspace);
  workspace.write("root/Mill.dll", "MZ");
  workspace.must("cp chain root");
  workspace.write(fmt::format("root/tmp/perf-{}.map", kTestPid),
                  fmt::format("7100 20 Hopper::Fill\n{:x} 1 builtin\n", at.hot));
  PerfDataBuilder builder;
  builder.comm("demo");
  builder.map({.start = 0x400000, .size = 0x10000, .path = "/chain"});
  builder.map({.start = 0x7000, .size = 0x1000, .offset = 0x3000, .path = "/Mill.dll"});
  builder.sample(at.sample());
  builder.sample({.ip = 0x711f, .period = 2});
  builder.sample({.ip = 0x7120, .period = 4});
  workspace.write("perf.data", builder.file());
  CHECK(to_folded(workspace, "--symfs root").text() ==
        "demo;Hopper::Fill 2\ndemo;[Mill.dll] 4\ndemo;" + kChain + " 1\n");
}

// A jitdump under construction, with times of 0.
class Jitdump {
 public:
  void load(std::uint64_t address, std::uint64_t serial, const std::string& name) {
    Bytes body = Bytes().u64(0).u64(address).u64(address).u64(kCodeSize).u64(serial);
    add(0, body.raw(name).u8(0).raw(std::string(kCodeSize, '\x90')));
  }
  void move(std::uint64_t from, std::uint64_t to, std::uint64_t serial) {
    add(1, Bytes().u64(0).u64(to).u64(from).u64(to).u64(kCodeSize).u64(serial));
  }
  // These describe the code that is loaded next. Its lines count from `first` and are 16 bytes
  // each.
  void lines(std::uint64_t address, const std::string& file, std::uint32_t first,
             std::uint64_t bias = 0) {
    Bytes body = Bytes().u64(address).u64(kCodeSize / 16);
    for (std::uint64_t index = 0; index < kCodeSize / 16; ++index)
      body.u64(address + bias + 16 * index).u32(first + index).u32(0).raw(file).u8(0);
    add(2, body);
  }
  // x86-64 code whose first 4 bytes take `size` bytes of the stack, and set no frame pointer.
  void frame(std::uint8_t size) {
    constexpr std::uint64_t kIndexSize = 20;
    Bytes table = Bytes().u32(20).u32(0).u8(1).raw("zR").u8(0);
    table.raw("\x01\x78\x10\x01\x1b");         // factors, rip, 4-byte relative addresses
    table.raw("\x0c\x07\x08\x90\x01").u16(0);  // the CFA is rsp + 8, with rip just below it
    table.u32(16).u32(28).u32(-(kCodeSize + 32)).u32(kCodeSize).u8(0);
    table.raw("\x44\x0e").u8(8 + size);  // after 4 bytes the CFA is further away
    table.raw(std::string(kIndexSize, '\0'));
    add(4, Bytes().u64(table.str().size()).u64(kIndexSize).u64(0).raw(table.str()));
  }
  [[nodiscard]] const std::string& str() const { return bytes_.str(); }

 private:
  static constexpr std::uint64_t kCodeSize = 0x100;

  void add(std::uint32_t type, const Bytes& body) {
    bytes_.u32(type).u32(16 + body.str().size()).u64(0).raw(body.str());
  }

  Bytes bytes_ = Bytes().u32(0x4a695444).u32(1).u32(40).raw(std::string(28, '\0'));
};

PerfDataBuilder recording_of(const Jitdump& dump, Workspace& workspace,
                             const PerfEvent& event = {}) {
  workspace.write("jit-1.dump", dump.str());
  PerfDataBuilder builder({event});
  builder.comm("demo");
  builder.map({.start = 0x9000, .size = 0x1000, .path = workspace.path("jit-1.dump")});
  return builder;
}

TEST_CASE("JIT: an injected file needs no build id, though perf makes up its mapping") {
  Workspace workspace;
  need_tools({"gcc"});
  workspace.write("code.c", "void generated(void) {}");
  workspace.must("gcc -shared -nostdlib -Wl,--build-id=none code.c -o jitted-1-1.so");
  const SymbolRange code = symbols_of(workspace, "jitted-1-1.so").at("generated");
  const Strings numbers = words(trim(workspace.must("stat -c '%Hd %Ld %i' jitted-1-1.so")));
  Bytes body = Bytes().u32(kTestPid).u32(kTestPid).u64(0x7000).u64(code.size).u64(code.start);
  body.u32(to_number(numbers.at(0))).u32(to_number(numbers.at(1))).u64(to_number(numbers.at(2)));
  constexpr std::uint32_t kFileMode = 0100600;
  body.u64(1).u32(kFileMode).u32(MAP_SHARED).padded(workspace.path("jitted-1-1.so"));
  PerfDataBuilder builder;
  builder.kernel_record(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, body);
  builder.sample({.ip = 0x7000});
  workspace.write("perf.data", builder.file());
  CHECK(to_folded(workspace, "").self("generated") == 1);
}

TEST_CASE("JIT: a jitdump's moved code keeps its name and line, and damaged lines are counted") {
  Jitdump dump;
  dump.lines(0x1000, "app.js", 6);
  dump.load(0x1000, 1, "moved");
  dump.move(0x1000, 0x3000, 1);
  dump.lines(0x2000, "\x01\xfe\x02", 99);
  dump.load(0x2000, 2, "damaged");
  // V8's freed memory has the length of the script's name.
  dump.lines(0x4000, std::string("\x7f\0\xfe\0x", 5), 20);
  dump.load(0x4000, 3, "JS:*f ab.js:19:1");

  Workspace workspace;
  PerfDataBuilder builder = recording_of(dump, workspace);
  builder.sample({.ip = 0x3010, .period = 3});
  builder.sample({.ip = 0x2010, .period = 4});
  builder.sample({.ip = 0x4020, .period = 5});
  workspace.write("perf.data", builder.file());

  const Result result = workspace.inlinegrind("-f folded --srcline");
  CHECK(result.out == "demo;JS:*f ab.js:19:1:ab.js:22 5\ndemo;damaged 4\ndemo;moved:app.js:7 3\n");
  CHECK_CONTAINS(result.err, "the source lines of 1 function are damaged");
}

TEST_CASE("JIT: a jitdump's lines are right with and without an ELF header's size added") {
  for (const std::uint64_t bias : {0, 0x40}) {
    Jitdump dump;
    dump.lines(0x1000, "app.js", 10, bias);
    dump.load(0x1000, 1, "JS:*fast");
    dump.lines(0x2000, "app.js", 30, bias);
    dump.load(0x2000, 2, "JS:^baseline");
    Workspace workspace;
    PerfDataBuilder builder = recording_of(dump, workspace);
    for (const std::uint64_t address : {0x1000, 0x105f, 0x10ff, 0x2050})
      builder.sample({.ip = address});
    workspace.write("perf.data", builder.file());
    const Folded folded = to_folded(workspace, "--srcline");
    INFO(folded.text());
    for (const int line : {10, 15, 25})
      CHECK(folded.self(fmt::format("JS:*fast:app.js:{}", line)) == 1);
    CHECK_FALSE(folded.mentions(":35"));
  }
}

TEST_CASE("JIT: stacks are unwound through generated code by its jitdump's tables") {
  Jitdump dump;
  dump.frame(40);
  dump.load(0x1000, 1, "inner");
  dump.frame(8);
  dump.load(0x2000, 2, "outer");
  dump.move(0x2000, 0x3000, 2);
  dump.load(0x4000, 3, "undescribed");

  Workspace workspace;
  const ChainAddresses at = build_chain(workspace);
  constexpr std::uint64_t kStackAndInstructionPointer = 0x180;
  PerfDataBuilder builder = recording_of(
      dump, workspace,
      {.sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
       .user_register_mask = kStackAndInstructionPointer});
  builder.map_binary(workspace, "chain");
  // Zeros stand for main's frame, and end the stack.
  const std::string callers =
      Bytes().u64(0x3020).u64(1).u64(at.after_call).str() + std::string(256, 0);
  const auto add = [&](std::uint64_t ip, const std::string& top, std::uint64_t period) {
    builder.sample(
        {.ip = ip, .period = period, .user_registers = {0x7000, ip}, .user_stack = top + callers});
  };
  const std::string inner_frame(40, 1);
  add(0x1003, "", 1);
  add(0x1004, inner_frame, 2);
  add(at.work, Bytes().u64(0x1100).raw(inner_frame).str(), 4);
  add(0x4000, "", 8);
  workspace.write("perf.data", builder.file());
  CHECK(to_folded(workspace, "--no-inline --no-repair").text() ==
        "demo;[truncated];undescribed 8\ndemo;main;outer;inner 3\n"
        "demo;main;outer;inner;geo::work 4\n");
}

}  // namespace test::binary_jit
