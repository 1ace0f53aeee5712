#include "tools/stepping.h"

#include <Zydis/Zydis.h>

#include <array>
#include <stdexcept>
#include <unordered_map>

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

}  // namespace

void step_to_end(Tracee& tracee,
                 const std::function<void(const Instruction&, uint64_t)>& executed) {
  std::unordered_map<uint64_t, Instruction> instructions;
  for (uint64_t address = tracee.entry();;) {
    auto [known, is_new] = instructions.try_emplace(address);
    if (is_new) known->second = decode(tracee, address);
    const std::optional<uint64_t> next = tracee.step();
    if (!next) break;
    executed(known->second, *next);
    address = *next;
  }
}

}  // namespace stepper
