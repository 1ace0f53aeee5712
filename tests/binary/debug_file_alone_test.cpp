#include "support/prelude.h"

// A profile that was stored where the binary is stripped, and is resolved with only its debug file.
namespace test::binary_debug_file_alone {

// Converts perf.data beside the stripped ./app, and then leaves only carried.pb.gz and debug/.
void carry_home(Workspace& workspace, const std::string& tools = "") {
  workspace.must(fmt::format(
      "mkdir -p debug && {0}objcopy --only-keep-debug app debug/app.debug && mv debug hidden && "
      "{0}strip app && inlinegrind -o carried.pb.gz && rm app perf.data && mv hidden debug",
      tools));
}

Folded at_home(Workspace& workspace, const std::string& input = "carried.pb.gz") {
  return to_folded(workspace, "--debug-dir debug " + input);
}

constexpr std::uint64_t kLoadedAt = 0x5a5a5a5a0000;

TEST_CASE("debug file alone: every instruction gets llvm-symbolizer's frames") {
  need_x86_64();
  // lld puts code at other offsets than its addresses. With -rdynamic the stripped file has names.
  for (const std::string flags : {"", "-fuse-ld=lld", "-fuse-ld=lld -rdynamic"}) {
    Workspace workspace;
    workspace.write("filler.c", R"(__asm__(".text; .skip 40000");)");
    compile(workspace, "gcc -O2 -g filler.c " + flags, "two_halves.c", "app");
    PerfDataBuilder builder;
    builder.map_binary(workspace, "app", kLoadedAt);
    std::set<std::uint64_t> addresses;
    for (const Instruction& instruction : disassemble(workspace, "app", "second_half")) {
      addresses.insert(instruction.address);
      builder.sample({.ip = kLoadedAt + instruction.address});
    }
    std::map<std::string, std::uint64_t> expected;
    for (const auto& [address, frames] : llvm_symbolize(workspace, "app", addresses))
      ++expected[frames.front().function];
    workspace.write("perf.data", builder.file());
    carry_home(workspace);

    // A conversion that lacks the debug file loses nothing for a later one.
    workspace.convert("carried.pb.gz -o again.xml");
    CHECK_LACKS(workspace.read("again.xml"), "5a5a5a");
    for (const std::string input : {"carried.pb.gz", "again.xml"}) {
      const Folded stacks = at_home(workspace, input);
      INFO(flags, " ", input, "\n", stacks.text());
      CHECK(expected.size() > 2);
      for (const auto& [function, count] : expected) CHECK(stacks.self(function) == count);
    }
  }
}

TEST_CASE("debug file alone: names from the host stay for PLT stubs and for other libraries") {
  need_x86_64();
  Workspace workspace;
  compile(workspace, "gcc -O2 -g", "service.c", "app");
  compile(workspace, "gcc -O2 -shared -fPIC -s", "two_halves.c", "libhalves.so");
  PerfDataBuilder builder;
  builder.comm("app");
  builder.map_binary(workspace, "app");
  builder.map_binary(workspace, "libhalves.so", kLoadedAt);
  builder.sample(
      {.ip = from_hex(trim(workspace.must("objdump -d app | awk '/<puts@plt>:/ { print $1 }'")))});
  builder.sample({.ip = kLoadedAt + disassemble(workspace, "libhalves.so", "top").at(0).address});
  workspace.write("perf.data", builder.file());
  carry_home(workspace);
  workspace.must("rm libhalves.so");
  CHECK(workspace.convert("-f folded --debug-dir debug carried.pb.gz") ==
        "app;puts@plt 1\napp;top 1\n");
}

// The address after the only instruction of `function` that ends in `<callee>`.
std::uint64_t after_call(Workspace& workspace, const std::string& tools,
                         const std::string& function, const std::string& callee) {
  return from_hex(trim(workspace.must(
      fmt::format("{}objdump --disassemble={} app | grep -A1 '<{}>$' | tail -1 | cut -d: -f1",
                  tools, function, callee))));
}

// Writes perf.data with one sample for each stack of ELF addresses, leaf first.
void sample_stacks(Workspace& workspace, const std::vector<std::vector<std::uint64_t>>& stacks) {
  PerfDataBuilder builder;
  builder.comm("app");
  builder.map_binary(workspace, "app");
  for (std::vector<std::uint64_t> chain : stacks) {
    chain.insert(chain.begin(), PERF_CONTEXT_USER);
    builder.sample({.ip = chain.at(1), .chain = chain});
  }
  workspace.write("perf.data", builder.file());
}

const std::string kCallers = R"(
  #define CALLED __attribute__((noinline, noclone))
  #define INLINED static inline __attribute__((always_inline))
  volatile int sink;
  CALLED void leaf(void) { sink = 1; }
  __attribute__((cold)) CALLED void complain(void) { sink = 2; }
  INLINED void at_entry(void) { sink = sink + 3; }
  CALLED void forked(int way) { at_entry(); if (way) { sink = 4; leaf(); } else { leaf(); sink = 5; } }
  CALLED void one(void) { sink = 6; leaf(); }
  CALLED void other(void) { sink = 7; leaf(); }
  CALLED void either(int way) { at_entry(); if (way) one(); else other(); }
  CALLED void split(int way) { if (way) { complain(); sink = 8; complain(); } sink = 9; }
  INLINED void inlined_call(void) { forked(sink); }
  int main(void) { inlined_call(); sink = 10; either(sink); split(sink); return 0; })";

void build_callers(Workspace& workspace, const std::string& compiler) {
  workspace.write("app.c", kCallers);
  workspace.must(compiler + " -O2 -g -rdynamic app.c -o app");
}

TEST_CASE("debug file alone: frames that the host restored gain nothing that did not run") {
  need_x86_64();
  Workspace workspace;
  build_callers(workspace, "gcc");
  const auto symbols = symbols_of(workspace, "app");
  sample_stacks(workspace,
                {{symbols.at("leaf").start, after_call(workspace, "", "main", "either")},
                 {symbols.at("either").start, after_call(workspace, "", "main", "either")},
                 {symbols.at("split.cold").start, after_call(workspace, "", "main", "split")}});
  carry_home(workspace);
  CHECK(workspace.convert("-f folded --debug-dir debug carried.pb.gz") ==
        "app;main;either;at_entry 1\napp;main;either;leaf 1\napp;main;split 1\n");
}

TEST_CASE("debug file alone: a gap that frame pointers may have left gets only the call's target") {
  need_x86_64();
  Workspace workspace;
  workspace.write("app.c", R"(
    #define CALLED static __attribute__((noinline, noclone))
    volatile int sink;
    CALLED void leaf(void) { sink = 1; }
    CALLED void last(void) { sink = 2; leaf(); }
    CALLED void first(void) { leaf(); sink = 3; last(); }
    CALLED void plain(void) { leaf(); sink = 4; }
    int main(void) { first(); plain(); return 0; })");
  for (const bool skips_a_caller : {false, true}) {
    workspace.must("gcc -O2 -g app.c -o app");
    const std::uint64_t leaf = symbols_of(workspace, "app").at("leaf").start;
    std::vector<std::vector<std::uint64_t>> stacks = {
        {leaf, after_call(workspace, "", "main", "first")}};
    if (skips_a_caller) stacks.push_back({leaf, after_call(workspace, "", "main", "plain")});
    sample_stacks(workspace, stacks);
    carry_home(workspace);
    const Folded folded = at_home(workspace);
    INFO(folded.text());
    CHECK(folded.self(skips_a_caller ? "main;first;leaf" : "main;first;last;leaf") == 1);
  }
}

TEST_CASE("debug file alone: a caller keeps the frames of its call on every machine") {
  for (const std::string tools :
       {"aarch64-linux-gnu-", "arm-linux-gnueabihf-", "riscv64-linux-gnu-"}) {
    need_tools({tools + "gcc"});
    Workspace workspace;
    build_callers(workspace, tools + "gcc");
    const std::uint64_t callee = symbols_of(workspace, "app").at("forked").start & ~1ULL;
    const std::uint64_t back = after_call(workspace, tools, "main", "forked");
    sample_stacks(workspace, {{callee, back}, {back}});
    const std::string at_return =
        llvm_symbolize(workspace, "app", {back}).at(back).front().function;
    carry_home(workspace, tools);
    const Folded folded = at_home(workspace);
    INFO(tools, "\n", folded.text());
    CHECK(folded.inclusive("main;inlined_call;forked") == 1);
    CHECK(folded.self(at_return) == 1);
  }
}

}  // namespace test::binary_debug_file_alone
