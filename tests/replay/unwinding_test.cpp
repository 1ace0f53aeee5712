#include "support/chain_program.h"
#include "support/prelude.h"

namespace test::replay_unwinding {

constexpr std::uint64_t kWithStackCopy =
    PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;

Folded record_scenario(Workspace& workspace, const std::string& call_graph,
                       const std::string& scenario) {
  compile(workspace, "gcc -O0 -g -pthread", "scenarios.c", "scenarios");
  record(workspace, fmt::format("--call-graph {} ./scenarios {}", call_graph, scenario));
  return to_folded(workspace, "--weight samples");
}

TEST_CASE("unwinding: passes through a signal frame") {
  Workspace workspace;
  const Folded folded = record_scenario(workspace, "dwarf,32768", "signal");
  INFO(folded.text());
  check_all_work_in(folded, "on_signal;burn");
  check_share(folded.with("burn"), "main;raise_signal", 1);
}

TEST_CASE("unwinding: passes through the vdso") {
  Workspace workspace;
  const Folded folded = record_scenario(workspace, "dwarf,2048", "clock");
  INFO(folded.text());
  const XmlProfile profile = to_xml(workspace, "");
  std::size_t in_vdso = 0;
  for (const XmlProfile::Sample& sample : profile.samples) {
    const auto frames = profile.frames(sample);
    if (!frames.empty() && frames.back().module == "[vdso]") {
      ++in_vdso;
      CHECK(frames.front().name == "_start");
    }
  }
  CHECK(in_vdso > 0);
  check_all_work_in(folded, "main;read_clock");
}

TEST_CASE("unwinding: a stack deeper than its copy sits under a truncation mark") {
  Workspace workspace;
  const Folded folded = record_scenario(workspace, "dwarf,4096", "deep");
  INFO(folded.text());
  check_all_work_in(folded, "scenarios;[truncated];descend;descend");
  CHECK_CONTAINS(workspace.inlinegrind("-f folded").err, "dwarf,");
  CHECK(workspace.inlinegrind("--strict -o out.cg").status == 1);
  CHECK(to_callgrind(workspace, "").function("[truncated]").inclusive() ==
        to_folded(workspace, "").inclusive("[truncated]"));

  const Folded whole = record_scenario(workspace, "dwarf,32768", "deep");
  CHECK(whole.with("main;descend").inclusive("burn") == whole.inclusive("burn"));
}

TEST_CASE("unwinding: a caller is looked up at its call and not after it") {
  for (const std::string call_graph : {"fp", "dwarf,2048"}) {
    Workspace workspace;
    // Frame pointers, and no padding after the call.
    compile(workspace, "gcc -O0 -g -pthread", "scenarios.c", "scenarios");
    record(workspace, "--call-graph " + call_graph + " ./scenarios noreturn");
    workspace.must("perf script --no-inline >perf.txt");
    for (const std::string input : {"perf.data", "perf.txt"}) {
      const Folded folded = to_folded(workspace, "--weight samples " + input);
      INFO(call_graph, " ", input, "\n", folded.text());
      check_all_work_in(folded, "main;end_in_call;never_return;burn");
    }
  }
}

TEST_CASE("unwinding: reaches the entry point of a static executable") {
  Workspace workspace;
  record_chain(workspace, "g++ -O2 -g -static");
  check_chain(workspace);
  CHECK(to_folded(workspace, "").with("chain;_start").inclusive(kChain) > 0);
}

TEST_CASE("unwinding: uses .debug_frame") {
  Workspace workspace;
  record_chain(workspace, "g++ -O2 -g -fno-asynchronous-unwind-tables -fno-exceptions");
  REQUIRE(contains(workspace.must("readelf -SW chain"), ".debug_frame"));
  check_chain(workspace);
  workspace.must(
      "objcopy --only-keep-debug chain chain.debug && "
      "objcopy --strip-all --add-gnu-debuglink=chain.debug chain");
  check_chain(workspace);
}

TEST_CASE("unwinding: follows the frame pointer where there is no CFI") {
  need_x86_64();
  Workspace workspace;
  workspace.write("main.c",
                  "void bare_frame(void);\n"
                  "void burn(void) { for (volatile long n = 0; n < 40000000; ++n) {} }\n"
                  "int main(void) { bare_frame(); return 0; }\n");
  compile(workspace, "gcc -O1 -g main.c", "without_cfi.s", "bare");
  record(workspace, "--call-graph dwarf,2048 ./bare");
  CHECK(to_folded(workspace, "").with("_start").inclusive("main;bare_frame;burn") > 0);
}

TEST_CASE("unwinding: leaves a PLT stub before and after its push") {
  need_x86_64();
  Workspace workspace;
  workspace.write("main.c", "int puts(const char*);\nint main(void) { return puts(\"\") + 1; }\n");
  workspace.must("gcc -O1 -g -no-pie -fcf-protection=none -Wl,-z,lazy main.c -o demo");
  std::uint64_t stub = 0;
  std::uint64_t after_call = 0;
  for (const Instruction& instruction : disassemble(workspace, "demo", "main")) {
    if (instruction.text.ends_with("<puts@plt>")) {
      stub = from_hex(words(instruction.text).at(1));
      after_call = instruction.next;
    }
  }
  constexpr std::uint64_t kStackAndInstructionPointer = 0x180;
  PerfDataBuilder builder(
      {{.sample_type = kWithStackCopy, .user_register_mask = kStackAndInstructionPointer}});
  builder.map_binary(workspace, "demo");
  builder.sample(
      {.ip = stub, .user_registers = {0x7000, stub}, .user_stack = Bytes().u64(after_call).str()});
  builder.sample({.ip = stub + 11,
                  .user_registers = {0x7000, stub + 11},
                  .user_stack = Bytes().u64(0).u64(after_call).str()});
  workspace.write("perf.data", builder.file());
  CHECK(to_folded(workspace, "").self("main;puts@plt") == 2);
}

}  // namespace test::replay_unwinding
