#include <Zydis/Zydis.h>

#include <algorithm>
#include <array>

#include "binary/calls/idioms.h"

namespace inlinegrind {
namespace {

struct X86Operation {
  ZydisDecodedInstruction instruction{};
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands{};

  X86Operation(const ElfFile& file, const Instruction& at) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderDecodeFull(&decoder, file.code_at(at.address).data(), at.length, &instruction,
                           operands.data());
  }

  bool is(ZydisMnemonic mnemonic, ZydisOperandType source) const {
    return instruction.mnemonic == mnemonic && operands[1].type == source;
  }
  bool writes(ZydisRegister wide) const {
    return operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
           (operands[0].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0 &&
           ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operands[0].reg.value) ==
               wide;
  }
};

JumpSource source_in_memory(const ElfFile& file, const ZydisDecodedOperand& memory,
                            ElfRange function) {
  // The first few cases may all lie in the function's cold piece.
  constexpr uint64_t kCasesTried = 4;
  if (memory.mem.index == ZYDIS_REGISTER_NONE) return JumpSource::kPointer;
  if (memory.mem.base != ZYDIS_REGISTER_NONE) return JumpSource::kTable;
  const ElfAddress table(static_cast<uint64_t>(memory.mem.disp.value));
  for (uint64_t index = 0; index < kCasesTried; ++index) {
    const ElfAddress entry = stored_address(file, table + index * sizeof(uint64_t));
    if (function.contains(entry) && entry != function.begin) return JumpSource::kSwitch;
  }
  return JumpSource::kTable;
}

/// Position-independent code adds a table's entry to a base, which is never done to a function.
JumpSource x86_jump_source(const ElfFile& file, std::span<const Instruction> code,
                           ElfRange function) {
  const X86Operation jump(file, code.back());
  if ((jump.instruction.attributes & ZYDIS_ATTRIB_HAS_NOTRACK) != 0) return JumpSource::kSwitch;
  if (jump.operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY)
    return source_in_memory(file, jump.operands[0], function);
  for (size_t back = 2; back <= std::min(code.size(), kJumpLookBack); ++back) {
    const Instruction& earlier = code[code.size() - back];
    if (earlier.flow != Flow::kNext && earlier.flow != Flow::kConditionalJump) break;
    const X86Operation maker(file, earlier);
    if (!maker.writes(jump.operands[0].reg.value)) continue;
    if (maker.is(ZYDIS_MNEMONIC_MOV, ZYDIS_OPERAND_TYPE_MEMORY))
      return source_in_memory(file, maker.operands[1], function);
    const bool adds = maker.is(ZYDIS_MNEMONIC_ADD, ZYDIS_OPERAND_TYPE_REGISTER) ||
                      (maker.is(ZYDIS_MNEMONIC_LEA, ZYDIS_OPERAND_TYPE_MEMORY) &&
                       maker.operands[1].mem.index != ZYDIS_REGISTER_NONE);
    return adds ? JumpSource::kSwitch : JumpSource::kPointer;
  }
  return JumpSource::kPointer;
}

std::vector<ElfAddress> x86_addresses_taken(const ElfFile& file,
                                            std::span<const Instruction> code) {
  std::vector<ElfAddress> addresses;
  for (const Instruction& instruction : code) {
    const X86Operation operation(file, instruction);
    const ZydisDecodedOperand& source = operation.operands[1];
    if (operation.is(ZYDIS_MNEMONIC_MOV, ZYDIS_OPERAND_TYPE_IMMEDIATE)) {
      addresses.emplace_back(source.imm.value.u);
    } else if (operation.is(ZYDIS_MNEMONIC_LEA, ZYDIS_OPERAND_TYPE_MEMORY) &&
               source.mem.base == ZYDIS_REGISTER_RIP) {
      addresses.push_back(instruction.end() + static_cast<uint64_t>(source.mem.disp.value));
    }
  }
  return addresses;
}

}  // namespace

// Every branch reaches its target, and call-frame information tells when the frame pointer is set.
const Idioms kX86Idioms{
    .jump_source = x86_jump_source,
    .addresses_taken = x86_addresses_taken,
    .veneer_at = [](const ElfFile&, ElfAddress) { return std::optional<Veneer>(); },
    .precedes_frame_setup = [](const ElfFile&, ElfAddress) { return false; }};

}  // namespace inlinegrind
