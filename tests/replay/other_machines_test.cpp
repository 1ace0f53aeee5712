// Stacks of machines other than x86-64: sampled at every instruction under an emulator, and
// recorded from real i386 processes.
#include "support/emulated_run.h"
#include "support/live_program.h"
#include "support/prelude.h"

namespace test::replay_other_machines {

// How a kernel and its perf store the registers.
struct Kernel {
  std::string name;
  std::uint64_t mask;
  // For each register that is stored, its place in the debugger's list, or kNone.
  std::vector<int> places;
};

constexpr int kNone = -1;

std::vector<int> joined(std::vector<int> before, int first, int last,
                        const std::vector<int>& after = {}) {
  for (int place = first; place <= last; ++place) before.push_back(place);
  before.insert(before.end(), after.begin(), after.end());
  return before;
}

std::vector<int> padded(std::vector<int> places, std::size_t size,
                        const std::vector<int>& after = {}) {
  places.resize(size, kNone);
  places.insert(places.end(), after.begin(), after.end());
  return places;
}

// These follow each machine's asm/perf_regs.h.
const Kernel kAarch64Kernel{"aarch64", 0x1ffffffff, joined({}, 0, 32)};
const Kernel kArmKernel{"armv7l", 0xffff, joined({}, 0, 15)};
const Kernel kArmOnAarch64{"aarch64", 0x1ffffffff, padded(joined({}, 0, 14), 30, {14, 13, 15})};
const Kernel kArmPerfOnAarch64{"aarch64", 0xffff, kArmKernel.places};
const Kernel kRiscvKernel{"riscv64", 0xffffffff, joined({32}, 1, 31)};
const Kernel kI386Kernel{"i686", 0xffff, padded({0, 3, 1, 2, 6, 7, 5, 4, 8}, 16)};
const Kernel kI386OnX86{"x86_64", 0xff0fff, padded(kI386Kernel.places, 20)};

// What a perf that was killed leaves.
Kernel unnamed(Kernel kernel) {
  kernel.name.clear();
  return kernel;
}

struct Stepped : Workspace {
  Stepped(const EmulatedMachine& emulated, const std::string& flags,
          const std::string& then = "true")
      : machine(emulated) {
    build_stepped(*this, machine, flags);
    must(then);
    run = step_emulated(*this, machine);
  }

  PerfSample copy_of(const EmulatedSample& taken, const Kernel& kernel) const {
    PerfSample sample{.ip = taken.registers[machine.program_counter],
                      .user_stack = taken.stack,
                      .is_32_bit = machine.word_size == 4};
    for (const int place : kernel.places)
      sample.user_registers.push_back(place == kNone ? 0 : taken.registers[place]);
    return sample;
  }

  // The stack of each sample, outermost first. Each is given to a thread of its own.
  std::vector<Strings> convert(const PerfEvent& event, const std::string& arch,
                               std::vector<PerfSample> samples, const std::string& options) {
    PerfDataBuilder builder({event}, {.arch = arch});
    for (const PerfMapping& mapping : run.mappings) builder.map(mapping);
    for (std::size_t index = 0; index < samples.size(); ++index) {
      samples[index].tid = kTestPid + 1 + index;
      builder.comm(std::to_string(index), kTestPid, samples[index].tid);
      builder.sample(samples[index]);
    }
    write("perf.data", builder.file());
    std::vector<Strings> stacks(samples.size());
    for (const auto& [stack, cost] : to_folded(*this, options).stacks) {
      const Strings frames = split(stack, ';');
      stacks.at(to_number(frames.front())).assign(frames.begin() + 1, frames.end());
    }
    return stacks;
  }

  std::vector<Strings> unwound(const Kernel& kernel, const std::vector<EmulatedSample>& taken,
                               const std::string& options = "--no-repair") {
    std::vector<PerfSample> samples;
    samples.reserve(taken.size());
    for (const EmulatedSample& one : taken) samples.push_back(copy_of(one, kernel));
    return convert({.sample_type = PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
                    .user_register_mask = kernel.mask},
                   kernel.name, samples, options);
  }

  // From the calls that the debugger saw, with no unwinding.
  std::vector<Strings> known() {
    std::vector<PerfSample> samples;
    for (const EmulatedSample& one : run.samples) {
      samples.push_back({.ip = one.chain.front(), .chain = one.chain});
      samples.back().chain.insert(samples.back().chain.begin(), PERF_CONTEXT_USER);
    }
    return convert({}, "", samples, "--no-repair");
  }

  const EmulatedMachine& machine;
  EmulatedRun run;
};

bool is_subsequence(const Strings& part, const Strings& whole) {
  auto at = whole.begin();
  return std::ranges::all_of(part, [&](const std::string& frame) {
    at = std::find(at, whole.end(), frame);
    if (at == whole.end()) return false;
    ++at;
    return true;
  });
}

struct Tally {
  // The stacks from `main` down that were found exactly, with their numbers.
  Folded exact;
  // The rest count only the program's own code, since parts of a C library have no tables.
  std::size_t own = 0;
  std::size_t cut_off = 0;
  // They reach their root, but lack a caller.
  std::size_t skipping = 0;
};

// Checks that no stack has a frame that was not there, and that those not marked reach `_start`.
Tally check_each_instruction(Stepped& stepped, const Kernel& kernel) {
  const std::vector<Strings> known = stepped.known();
  const std::vector<Strings> unwound = stepped.unwound(kernel, stepped.run.samples);
  Tally tally;
  for (std::size_t index = 0; index < known.size(); ++index) {
    Strings stack = unwound[index];
    INFO("step ", index, ": ", join(stack, ";"), " should be ", join(known[index], ";"));
    const bool is_cut_off = stack.at(0) == "[truncated]";
    if (!is_cut_off) CHECK(stack[0] == "_start");
    const auto first = std::ranges::find_first_of(stack, Strings{"main", "stepped"});
    stack.erase(stack.begin(), first != stack.end() ? first : stack.begin() + 1);
    CHECK(is_subsequence(stack, known[index]));
    const bool is_exact = !is_cut_off && stack == known[index];
    if (is_exact) ++tally.exact.stacks[join(stack, ";")];
    const std::string calls = join(known[index], ";");
    if (contains(calls, ";qsort") && !contains(calls, ";compare")) continue;
    ++tally.own;
    if (!is_exact) ++(is_cut_off ? tally.cut_off : tally.skipping);
  }
  return tally;
}

// The stacks that the source shows, through the C library, the PLT and inlined functions.
void check_known_stacks(const Folded& exact, bool has_signals = true) {
  INFO(exact.text());
  CHECK(exact.with("main;stepped;sort_some").self("compare;key_of;frameless") > 0);
  CHECK(exact.self("main;stepped;recurse;recurse;recurse;recurse;frameless") > 0);
  CHECK(exact.self("main;stepped;with_variable_frame;with_locals;frameless") > 0);
  CHECK(exact.self("main;stepped;with_large_frame;with_locals;frameless") > 0);
  CHECK(exact.self("main;stepped;with_floats;frameless") > 0);
  CHECK(exact.self("main;stepped;variadic;frameless") > 0);
  CHECK_FALSE(exact.mentions("$"));
  CHECK_FALSE(exact.mentions(";.L"));
  if (!has_signals) return;
  CHECK(exact.with("main;stepped;interrupted").self("on_signal;frameless") > 0);
  CHECK(exact.with("main;stepped;interrupted").self("on_signal_with_info;frameless") > 0);
}

void check_thread_is_whole(Stepped& stepped, const Kernel& kernel) {
  const Strings stack = stepped.unwound(kernel, {stepped.run.in_thread}, "").at(0);
  INFO(join(stack, ";"));
  CHECK(stack.size() > 1);
  CHECK(stack.front() != "[truncated]");
  CHECK(stack.back() == "in_thread");
}

TEST_CASE("other machines: aarch64 stacks with and without signed return addresses") {
  for (const std::string flags :
       {"-fomit-frame-pointer", "-static -mbranch-protection=pac-ret+leaf"}) {
    INFO(flags);
    Stepped stepped(kEmulatedAarch64, "-O2 -g " + flags);
    const Tally tally = check_each_instruction(stepped, kAarch64Kernel);
    check_known_stacks(tally.exact);
    CHECK(tally.cut_off + tally.skipping == 0);
  }
}

TEST_CASE("other machines: the aarch64 link register supplies the caller of a frameless leaf") {
  Stepped stepped(kEmulatedAarch64, "-O2 -g -static");
  const std::vector<Strings> known = stepped.known();
  const Strings wanted = {"main", "stepped", "with_floats", "frameless"};
  const auto& chain =
      stepped.run.samples.at(std::ranges::find(known, wanted) - known.begin()).chain;
  const std::uint64_t link = chain.at(1);
  // Back in its caller, which has a frame, the register is stale.
  std::vector<PerfSample> samples;
  for (const std::uint64_t leaf : {chain[0], link}) {
    samples.push_back({.ip = leaf,
                       .chain = {PERF_CONTEXT_USER, leaf, chain.at(2), chain.at(3)},
                       .user_registers = {link}});
  }
  const std::vector<Strings> stacks =
      stepped.convert({.sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER,
                       .user_register_mask = 1ULL << 30U},
                      "aarch64", samples, "");
  CHECK(stacks[0] == wanted);
  CHECK(join(stacks[1], ";") == "main;stepped;with_floats");
}

TEST_CASE("other machines: Arm and Thumb stacks from .debug_frame, under either kernel") {
  for (const std::string flags : {"-mthumb", "-marm -static"}) {
    INFO(flags);
    Stepped stepped(kEmulatedArm, "-O2 -g " + flags);
    const Tally tally = check_each_instruction(stepped, kArmKernel);
    check_known_stacks(tally.exact);
    // GCC leaves out a step of a large frame's epilogue.
    CHECK(tally.cut_off + tally.skipping <= 2);
    check_thread_is_whole(stepped, kArmKernel);
    if (contains(flags, "-static")) continue;
    CHECK(tally.exact.self("main;stepped;sort_some;qsort@plt") == 3);
    const std::vector<Strings> stacks = stepped.unwound(kArmKernel, stepped.run.samples);
    for (const Kernel& kernel : {kArmOnAarch64, kArmPerfOnAarch64, unnamed(kArmKernel)})
      CHECK(stepped.unwound(kernel, stepped.run.samples) == stacks);
  }
}

TEST_CASE("other machines: Arm's unwind index invents no caller at any instruction") {
  for (const std::string flags : {"-O2 -mthumb", "-Os -marm -static", "-O0 -mthumb"}) {
    INFO(flags);
    Stepped stepped(kEmulatedArm, "-g -funwind-tables " + flags,
                    "arm-linux-gnueabihf-objcopy -R .debug_frame stepped");
    const Tally tally = check_each_instruction(stepped, kArmKernel);
    check_known_stacks(tally.exact);
    CHECK(tally.cut_off < 0.01 * tally.own);
    // Until a prologue has set the frame pointer, the rule fits the caller's frame too.
    CHECK(tally.skipping < (contains(flags, "-O0") ? 0.05 : 0.01) * tally.own);
    CHECK_CONTAINS(stepped.inlinegrind("-f folded").err, "may skip a caller");
  }
}

TEST_CASE("other machines: clang's epilogues, which it does not describe, invent no caller") {
  need_tools({"arm-linux-gnueabihf-gcc", "riscv64-linux-gnu-gcc"});
  for (const auto& [base, target] : {std::pair(kEmulatedArm, "arm-linux-gnueabihf -mthumb"),
                                     {kEmulatedRiscv64, "riscv64-linux-gnu -mno-relax"}}) {
    EmulatedMachine machine = base;
    machine.compiler = std::string("clang-19 --target=") + target;
    INFO(machine.compiler);
    Stepped stepped(machine, "-O2 -gdwarf-4");
    const Tally tally =
        check_each_instruction(stepped, machine.word_size == 4 ? kArmKernel : kRiscvKernel);
    CHECK(tally.cut_off + tally.skipping < 0.03 * tally.own);
  }
}

TEST_CASE("other machines: Arm code without tables cuts a stack off, unless it is main") {
  Stepped stepped(kEmulatedArm, "-O2");
  const Tally tally = check_each_instruction(stepped, kArmKernel);
  CHECK(tally.cut_off == tally.own);
  // No function has a frame at its first instruction.
  CHECK(stepped.unwound(kArmKernel, {stepped.run.samples.front()}, "").at(0) ==
        Strings{"main", "stepped"});
}

TEST_CASE("other machines: RISC-V stacks from .debug_frame and from .eh_frame") {
  for (const std::string flags :
       {"-O2 -fno-asynchronous-unwind-tables", "-O2 -fasynchronous-unwind-tables -static -Wa,-L"}) {
    INFO(flags);
    Stepped stepped(kEmulatedRiscv64, "-g " + flags);
    const Tally tally = check_each_instruction(stepped, kRiscvKernel);
    check_known_stacks(tally.exact);
    CHECK(tally.cut_off + tally.skipping == 0);
    check_thread_is_whole(stepped, unnamed(kRiscvKernel));
    if (!contains(flags, "-static"))
      CHECK(tally.exact.self("main;stepped;sort_some;qsort@plt") == 3);
  }
}

TEST_CASE("other machines: i386 stacks under either kernel") {
  need_i386();
  for (const std::string flags : {"-pie -fPIE", "-no-pie -fno-pie -fcf-protection -Wl,-z,ibtplt"}) {
    INFO(flags);
    Stepped stepped(kEmulatedI386, "-O2 -g " + flags);
    const Tally tally = check_each_instruction(stepped, kI386Kernel);
    check_known_stacks(tally.exact, stepped.run.has_signals);
    CHECK(tally.cut_off + tally.skipping == 0);
    CHECK(tally.exact.self("main;stepped;sort_some;qsort@plt") > 0);
    check_thread_is_whole(stepped, kI386OnX86);
    check_thread_is_whole(stepped, unnamed(kI386Kernel));
  }
}

TEST_CASE("other machines: split DWARF of a 32-bit program is found where libdw does not look") {
  need_i386();
  for (const std::string version : {"4", "5"}) {
    Workspace workspace;
    compile(workspace, kGcc32 + " -O2 -gsplit-dwarf -fdebug-prefix-map=$PWD=. -gdwarf-" + version,
            "known_shares.c", "narrow");
    workspace.must("mkdir bin away && mv narrow bin");
    PerfDataBuilder builder;
    builder.map_binary(workspace, "bin/narrow");
    for (const Instruction& instruction : disassemble(workspace, "bin/narrow", "through_inlined")) {
      if (instruction.text.ends_with("<spin>")) builder.sample({.ip = instruction.address});
    }
    workspace.write("away/perf.data", builder.file());
    CHECK_CONTAINS(workspace.must("cd away && inlinegrind -f folded"), "through_inlined;relay 1");
  }
}

TEST_CASE("other machines: a 32-bit kernel is told from a process by its mapping") {
  Workspace workspace;
  workspace.write("kallsyms", "c1000000 T _text\nc1000100 T do_work\nc1000200 T _etext\n");
  workspace.write("perf.txt",
                  "swapper 0 0.000000: PERF_RECORD_MMAP -1/0: [0xc1000000(0x1000) @ 0xc1000000]: x "
                  "[kernel.kallsyms]_text\n"
                  "app 7 1.000000: 1 cycles:\n\tc1000110\n\n");
  CHECK(to_folded(workspace, "--kallsyms kallsyms perf.txt").mentions("do_work"));
}

TEST_CASE("other machines: a -m32 build has the shares of the 64-bit one, in one recording") {
  need_i386();
  Workspace workspace;
  compile(workspace, "gcc -O2 -g", "known_shares.c", "wide");
  compile(workspace, kGcc32 + " -O2 -g", "known_shares.c", "narrow");
  record(workspace, "--call-graph dwarf,4096 sh -c './wide; ./narrow'");
  const Folded folded = to_folded(workspace, "--weight samples");
  for (const std::string program : {"wide", "narrow"}) {
    const Folded own = folded.with(program).with("spin");
    INFO(own.text());
    CHECK(own.inclusive(program + ";_start") == own.total());
    check_share(own, "main;direct;spin", 0.5);
    check_share(own, "main;through_inlined;relay;spin", 0.25);
    check_share(own.with("main;through_libc").inclusive("compare;spin"), own.total(), 0.25);
  }
}

TEST_CASE("other machines: i386 stacks pass through the vdso and signal frames") {
  need_i386();
  need_perf();
  Workspace workspace;
  const auto recorded = [&](const std::string& recorder, const std::string& scenario) {
    return to_folded(workspace,
                     fmt::format("--record --recorder {} -- ./scenarios {}", recorder, scenario));
  };
  compile(workspace, kGcc32 + " -O0 -g -pthread", "scenarios.c", "scenarios");
  for (const std::string& recorder : kSamplers) {
    INFO(recorder);
    const Folded signal = recorded(recorder, "signal").with("burn");
    CHECK(signal.total() > 0);
    CHECK(signal.with("_start").with("main;raise_signal").inclusive("on_signal;burn") ==
          signal.total());
    const Folded clock = recorded(recorder, "clock");
    INFO(clock.text());
    CHECK(clock.mentions("__vdso_clock_gettime"));
    CHECK(clock.with("read_clock").inclusive("_start") == clock.inclusive("read_clock"));
    CHECK(clock.share("[truncated]") < 0.02);
  }
}

TEST_CASE("other machines: an i386 parent that waits in clone has its callers") {
  need_i386();
  need_perf();
  Workspace workspace;
  compile(workspace, kGcc32 + " -O2 -g -pthread", "libc_paths.c", "paths");
  const Folded folded = to_folded(workspace, "--record --wall --recorder perf -- ./paths spawn");
  INFO(folded.text());
  CHECK(folded.with("main;run_tool").inclusive("posix_spawn") > 0);
  CHECK(folded.inclusive("main;run_clone;clone") > 0);
}

TEST_CASE("other machines: an i386 process waits and transfers as it does without the sampler") {
  need_i386();
  LiveProgram program(kGcc32.substr(kGcc32.find(' ')));
  for (const std::string mode : {"polls", "transfers", "kernel"}) {
    const Result result = program.record("--recorder builtin --wall", mode);
    INFO(mode, "\n", program.stacks().text());
    CHECK_LACKS(result.err, "not so");
    CHECK_LACKS(result.err, "status");
    // A very brief wait may end while its stack is being copied, on any machine.
    CHECK(program.stacks().share("[truncated]") < 0.5);
  }
  CHECK_CONTAINS(program.record("--recorder builtin", "signals").err, "./app ended with status 7");
}

}  // namespace test::replay_other_machines
