#include "support/prelude.h"

namespace test::repair_tail_calls {

// Builds and runs tail_paths.c, and writes a sample for each case, in a thread of the case's name.
void sample_paths(Workspace& workspace, const std::string& compiler) {
  const bool is_arm = compiler.starts_with("aarch64");
  if (is_arm) need_tools({"qemu-aarch64"});
  if (!is_arm) need_x86_64();
  compile(workspace, compiler + (is_arm ? " -O2 -static" : " -O2 -no-pie"), "tail_paths.c",
          "paths");
  PerfDataBuilder builder({PerfEvent{}}, {.arch = is_arm ? "aarch64" : "x86_64"});
  builder.map_binary(workspace, "paths");
  std::uint32_t thread = kTestPid;
  for (const std::string& line :
       lines(workspace.must(is_arm ? "qemu-aarch64 ./paths" : "./paths"))) {
    const Strings fields = words(line);
    builder.comm(fields.at(0), kTestPid, ++thread);
    builder.sample({.ip = from_hex(fields.at(1)),
                    .chain = {PERF_CONTEXT_USER, from_hex(fields.at(1)), from_hex(fields.at(2))},
                    .tid = thread});
  }
  workspace.write("perf.data", builder.file());
}

enum class AtHand : std::uint8_t { kBinary, kDebugFile };

void check_paths(const std::string& compiler, AtHand at_hand = AtHand::kBinary) {
  Workspace workspace;
  sample_paths(workspace, compiler);
  if (at_hand == AtHand::kDebugFile)
    workspace.must("objcopy --only-keep-debug paths paths.debug && rm paths");
  const Folded folded = to_folded(workspace, "--debug-dir .");
  INFO(compiler, "\n", folded.text());
  const auto check = [&](const std::string& name, const std::string& between) {
    CHECK_MESSAGE(folded.stacks.contains(fmt::format("{};main;{}leaf", name, between)), name);
  };
  const bool has_dwarf = contains(compiler, " -g");
  check("leaf", "");
  check("chain", "chain;last;");
  check("host", has_dwarf ? "host;inlined;" : "host;");
  check("forked", "forked;");
  check("diamond", "diamond;last;");
  check("dead_end", "dead_end;last;");
  check("hook", "");
  check("by_pointer", "by_pointer;");
  check("maybe_by_pointer", "maybe_by_pointer;");
  check("switched", "switched;last;");
  check("split", "split;last;");
  check("ping", "ping;");
  // Only GCC's list of tail calls tells a table of labels from one of functions.
  if (has_dwarf && contains(compiler, "gcc")) check("computed_goto", "computed_goto;last;");
}

TEST_CASE("repair: restores what all paths of jumps share in GCC's code") {
  for (const char* flags : {"-g", "-gdwarf-4 -fno-pie", "-fcf-protection"})
    check_paths(std::string("gcc ") + flags);
}

TEST_CASE("repair: restores the same from the call sites in a debug file alone") {
  for (const char* flags : {"-g", "-gdwarf-4"})
    check_paths(std::string("gcc ") + flags, AtHand::kDebugFile);
}

TEST_CASE("repair: restores what all paths of jumps share in clang's code") {
  for (const char* flags : {"-g", "-fno-pie"}) check_paths(std::string("clang ") + flags);
}

TEST_CASE("repair: restores what all paths of jumps share on aarch64") {
  for (const char* flags : {"-g", "-mbranch-protection=standard"})
    check_paths(std::string("aarch64-linux-gnu-gcc ") + flags);
}

TEST_CASE("repair: a restored frame has its jump's address and line if only one jump fits") {
  Workspace workspace;
  sample_paths(workspace, "gcc -g");
  const XmlProfile profile = to_xml(workspace, "");
  std::map<std::string, XmlProfile::Frame> frames;
  for (const XmlProfile::Sample& sample : profile.samples) {
    for (const XmlProfile::Frame& frame : profile.frames(sample)) frames[frame.name] = frame;
  }
  for (const std::string name : {"chain", "last"}) {
    CHECK(frames.at(name).line == line_of(test_program("tail_paths.c"), name + "'s jump"));
    const auto listing = disassemble(workspace, "paths", name);
    const auto jump = std::ranges::find(listing, frames.at(name).address, &Instruction::address);
    REQUIRE(jump != listing.end());
    CHECK(jump->text.starts_with("jmp"));
  }
  CHECK(frames.at("forked").line == 0);
}

TEST_CASE("repair: the report marks restored frames, and no others") {
  Workspace workspace;
  sample_paths(workspace, "gcc -g");
  for (const std::string view : {"", "--top-down"}) {
    const std::string report = workspace.convert("-f report " + view);
    INFO(report);
    CHECK_CONTAINS(report, " chain (restored)");
    CHECK_LACKS(report, " chain  ");
    CHECK_LACKS(report, " leaf (restored)");
    CHECK_LACKS(report, " main (restored)");
  }
}

TEST_CASE("repair: is said in one line and can be turned off") {
  Workspace workspace;
  sample_paths(workspace, "gcc -g");
  // All but "leaf" and "hook" of the 13 cases.
  CHECK_CONTAINS(workspace.inlinegrind("--strict -o out.xml").err,
                 "restored 12 functions missing from the stacks of 84.6% of the cost");
  CHECK_CONTAINS(workspace.read("out.xml"), "is_restored=");
  const Result recorded = workspace.inlinegrind("--no-repair -f folded");
  CHECK(parse_folded(recorded.out).self("main;leaf") == 13);
  CHECK_LACKS(recorded.err, "restored");
  CHECK_LACKS(workspace.inlinegrind("--no-binaries -f folded").err, "restored");
}

TEST_CASE("repair: applies to stored profiles and adds nothing the second time") {
  Workspace workspace;
  sample_paths(workspace, "gcc -g");
  const std::string repaired = to_folded(workspace, "").text();
  workspace.convert("--no-repair -o recorded.xml -o recorded.pb.gz");
  workspace.convert("--no-binaries -o raw.pb.gz");
  workspace.convert("-o repaired.xml -o repaired.pb.gz");
  for (const std::string input : {"recorded.xml", "recorded.pb.gz", "raw.pb.gz"})
    CHECK_MESSAGE(to_folded(workspace, input).text() == repaired, input);
  for (const std::string input : {"repaired.xml", "repaired.pb.gz"}) {
    const Result again = workspace.inlinegrind("-f folded " + input);
    CHECK(parse_folded(again.out).text() == repaired);
    CHECK_LACKS(again.err, "restored");
  }
  // A profile that has its names does not need the binary, and must not take another build's.
  compile(workspace, "gcc -O2 -no-pie -fcf-protection", "tail_paths.c", "paths");
  const Result without = workspace.inlinegrind("--strict -f folded recorded.xml");
  CHECK(parse_folded(without.out).self("main;leaf") == 13);
  CHECK_LACKS(without.err, "paths");
}

TEST_CASE("repair: shares a recording's time among the functions that jumped") {
  Workspace workspace;
  compile(workspace, "gcc -O2 -g", "tail_calls.c", "handlers");
  record(workspace, "--call-graph dwarf,2048 ./handlers");
  workspace.must("perf script --no-inline >perf.txt");
  for (const std::string input : {"perf.data", "perf.txt"}) {
    const Folded folded = to_folded(workspace, "--weight samples " + input).with("checksum");
    INFO(input, "\n", folded.text());
    const std::uint64_t big = folded.self("main;handle_big;checksum");
    CHECK(big + folded.self("main;handle_small;checksum") == folded.total());
    check_share(big, folded.total(), 0.9);
    CHECK(big < folded.total());
  }
}

TEST_CASE("repair: follows the PLT and the GOT and indirect functions and restores main") {
  for (const std::string flags : {"", "-fno-plt", "-fcf-protection -Wl,-z,ibtplt,-z,now"}) {
    Workspace workspace;
    compile(workspace, "gcc -O2 -shared -fPIC -DLIBRARY " + flags, "relayed.c", "librelayed.so");
    compile(workspace, "gcc -O2 " + flags, "relayed.c", "relayed", "-L. -lrelayed -Wl,-rpath,$PWD");
    record(workspace, "--call-graph dwarf,2048 ./relayed");
    const Folded folded = to_folded(workspace, "").with("burn");
    INFO(flags, "\n", folded.text());
    REQUIRE(folded.total() > 0);
    CHECK(folded.self("main;run;enter;exported;chosen;burn") == folded.total());
  }
}

TEST_CASE("repair: a line that perf repeats for an inlined function gains no callee") {
  Workspace workspace;
  // A jump through a pointer could lead back to host(), were the repeated line a call of it.
  workspace.write("main.c", R"(
    volatile long sink;
    void burn(void) { for (sink = 0; sink < 20000000; ++sink) {} }
    void (*volatile hook)(void) = burn;
    __attribute__((noinline)) void relay(void) { hook(); }
    static inline __attribute__((always_inline)) void inner(void) { relay(); sink = 1; }
    __attribute__((noinline)) void host(void) { inner(); }
    int main(void) { host(); return 0; })");
  workspace.must("gcc -O2 -g main.c -o demo");
  record(workspace, "--call-graph dwarf,2048 ./demo");
  workspace.must("perf script --no-inline | sed '/ host+0x/p' >perf.txt");
  const Folded folded = to_folded(workspace, "perf.txt").with("burn");
  INFO(folded.text());
  REQUIRE(folded.total() > 0);
  CHECK(folded.self("main;host;inner;relay;burn") == folded.total());
}

}  // namespace test::repair_tail_calls
