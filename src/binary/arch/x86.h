// What the files of x86-64 and i386 share.
#pragma once

#include <Zydis/Zydis.h>

#include "binary/arch/arch.h"

namespace inlinegrind {

inline constexpr RegisterNames kX86Registers{7, 6, 16, 16, 0, 0xf048};
inline constexpr std::array<uint8_t, 7> kX86CallSizes = {5, 6, 2, 3, 4, 7, 8};
inline constexpr std::string_view kPause = "\xf3\x90";

std::optional<Instruction> decode_i386(std::string_view code, ElfAddress address);
Assembly disassemble_x86_64(std::string_view code, ElfAddress address);
Assembly disassemble_i386(std::string_view code, ElfAddress address);
std::optional<UnwindRule> infer_x86_rule(Binary& binary, ElfAddress address, bool is_return);
bool is_first_x86_code(const ElfFile& file, ElfAddress address);

/// The whole register that `part` belongs to: rax for al, eax and rax.
inline ZydisRegister widest(ZydisRegister part) {
  return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
}

/// An x86-64 instruction with its operands, the implied ones too.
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
           widest(operands[0].reg.value) == wide;
  }
};

}  // namespace inlinegrind
