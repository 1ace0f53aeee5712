#pragma once

// Steps through tests/programs/stepped_calls.c under qemu-user, by way of its debugger stub. At
// each instruction it takes what a --call-graph dwarf sample would hold, and beside that the calls
// that it has seen begin and not yet end.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/perf_data_builder.h"

namespace test {

struct EmulatedMachine {
  std::string emulator;
  std::string compiler;
  // Where its C library is.
  std::string root;
  std::size_t word_size = 8;
  // These count in the debugger's list of registers. i386 has no link register.
  std::size_t stack_pointer = 0;
  std::size_t program_counter = 0;
  std::optional<std::size_t> link_register;
  // The code of the kernel's signal trampoline, where the C library has none.
  std::string trampoline;
};

extern const EmulatedMachine kEmulatedAarch64;
extern const EmulatedMachine kEmulatedArm;
extern const EmulatedMachine kEmulatedI386;
extern const EmulatedMachine kEmulatedRiscv64;

struct EmulatedSample {
  // In the debugger's order.
  std::vector<std::uint64_t> registers;
  std::string stack;
  // The instruction, and the return address of each call from `main` down, the innermost first.
  std::vector<std::uint64_t> chain;
};

struct EmulatedRun {
  std::vector<PerfMapping> mappings;
  std::vector<EmulatedSample> samples;
  // At the start of `in_thread`, without a chain.
  EmulatedSample in_thread;
  bool has_signals = false;
};

// Builds the program as ./stepped.
void build_stepped(Workspace& workspace, const EmulatedMachine& machine, const std::string& flags);

EmulatedRun step_emulated(Workspace& workspace, const EmulatedMachine& machine);

}  // namespace test
