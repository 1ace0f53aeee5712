// Usage: branch-stepper PREFIX PROGRAM [ARGUMENT...]
//
// Single-steps a single-threaded x86-64 program and writes what branch-record hardware would have
// sampled, together with the truth:
//
//   PREFIX.hybrid    call stacks and branches, as `perf script -F ip,brstack --show-mmap-events`
//   PREFIX.lbr       the same samples without call stacks
//   PREFIX.counts    "COUNT INSTRUCTION CALL...", the open calls innermost first
//   PREFIX.branches  "COUNT call|return|jump|conditional FROM TO", for taken branches
//
// The last two hold hexadecimal ELF addresses of PROGRAM and leave out its libraries.
// There is no skid, interrupt or misprediction.

#include <Zydis/Zydis.h>

#include <array>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <unordered_map>

#include "trace_recorder.h"
#include "tracee.h"

namespace stepper {
namespace {

Transfer transfer_of(ZydisInstructionCategory category) {
  switch (category) {
    case ZYDIS_CATEGORY_CALL:
      return Transfer::kCall;
    case ZYDIS_CATEGORY_RET:
      return Transfer::kReturn;
    case ZYDIS_CATEGORY_UNCOND_BR:
      return Transfer::kJump;
    case ZYDIS_CATEGORY_COND_BR:
      return Transfer::kConditional;
    default:
      return Transfer::kNone;
  }
}

Instruction decode(const Tracee& tracee, uint64_t address) {
  std::array<uint8_t, ZYDIS_MAX_INSTRUCTION_LENGTH> bytes{};
  const size_t size = tracee.read(address, bytes);
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecodedInstruction decoded;
  if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, nullptr, bytes.data(), size, &decoded))) {
    throw std::runtime_error("cannot decode an instruction");
  }
  return {address, decoded.length, transfer_of(decoded.meta.category)};
}

void trace(const std::string& prefix, char** command) {
  Tracee tracee(command);
  TraceRecorder recorder(prefix, tracee);
  std::unordered_map<uint64_t, Instruction> instructions;
  for (uint64_t address = tracee.entry();;) {
    auto [known, is_new] = instructions.try_emplace(address);
    if (is_new) known->second = decode(tracee, address);
    const std::optional<uint64_t> next = tracee.step();
    if (!next) break;
    recorder.executed(known->second, *next);
    address = *next;
  }
  recorder.finish();
}

}  // namespace
}  // namespace stepper

int main(int argc, char** argv) {
  if (argc < 3) {
    std::cerr << "usage: branch-stepper PREFIX PROGRAM [ARGUMENT...]\n";
    return 2;
  }
  try {
    stepper::trace(argv[1], argv + 2);
  } catch (const std::exception& error) {
    std::cerr << "branch-stepper: " << error.what() << '\n';
    return 1;
  }
  return 0;
}
