#include "binary/elf/instructions.h"

#include <Zydis/Zydis.h>

#include <algorithm>
#include <array>

#include "binary/elf/aarch64_fields.h"

namespace inlinegrind {
namespace {

bool is_x86(Machine machine) { return machine == Machine::kX86_64 || machine == Machine::kX86; }

ZydisDecoder x86_decoder(Machine machine) {
  const bool wide = machine == Machine::kX86_64;
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
                   wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
  return decoder;
}

Flow x86_flow(const ZydisDecodedInstruction& instruction) {
  switch (instruction.meta.category) {
    case ZYDIS_CATEGORY_CALL:
      return Flow::kCall;
    case ZYDIS_CATEGORY_RET:
      return Flow::kReturn;
    case ZYDIS_CATEGORY_UNCOND_BR:
      return Flow::kJump;
    case ZYDIS_CATEGORY_COND_BR:
      return Flow::kConditionalJump;
    default:
      return Flow::kNext;
  }
}

Flow aarch64_flow(uint32_t word) {
  if ((word & 0xfc000000) == 0x94000000) return Flow::kCall;  // bl
  if ((word & 0xfc000000) == 0x14000000) return Flow::kJump;  // b
  if ((word & 0xff000000) == 0x54000000 || (word & 0x7c000000) == 0x34000000) {
    return Flow::kConditionalJump;  // b.cond, cbz, tbz
  }
  switch (word & 0xfeff0000) {  // also the forms with pointer authentication
    case 0xd61f0000:
      return Flow::kJump;
    case 0xd63f0000:
      return Flow::kCall;
    case 0xd65f0000:
      return Flow::kReturn;
    default:
      return Flow::kNext;
  }
}

Instruction x86_instruction(ElfAddress address, const ZydisDecodedInstruction& decoded) {
  constexpr uint8_t kRelativeToRip = 5;
  Instruction instruction{address, decoded.length, x86_flow(decoded)};
  if (instruction.flow == Flow::kNext || instruction.flow == Flow::kReturn) return instruction;
  if (decoded.raw.imm[0].is_relative != 0) {
    instruction.target = instruction.end() + decoded.raw.imm[0].value.u;
  } else if (decoded.machine_mode == ZYDIS_MACHINE_MODE_LONG_64 && decoded.raw.modrm.mod == 0 &&
             decoded.raw.modrm.rm == kRelativeToRip) {
    instruction.through_slot = true;
    instruction.target = instruction.end() + static_cast<uint64_t>(decoded.raw.disp.value);
  }
  return instruction;
}

Instruction aarch64_instruction(ElfAddress address, uint32_t word) {
  Instruction instruction{address, 4, aarch64_flow(word)};
  if ((word & 0x7c000000) == 0x14000000) {  // b, bl
    instruction.target = address + 4 * signed_field(word, 0, 26);
  } else if (instruction.flow == Flow::kConditionalJump) {
    const bool tests_bit = (word & 0x7e000000) == 0x36000000;
    instruction.target = address + 4 * signed_field(word, 5, tests_bit ? 14 : 19);
  }
  return instruction;
}

}  // namespace

bool can_decode(Machine machine) { return is_x86(machine) || machine == Machine::kAarch64; }

std::optional<Instruction> decode_instruction(const ElfFile& file, ElfAddress address) {
  const std::string_view code = file.code_at(address);
  if (file.machine() == Machine::kAarch64 && code.size() >= 4 && address.value() % 4 == 0) {
    return aarch64_instruction(address, ByteCursor(code).u32());
  }
  if (!is_x86(file.machine()) || code.empty()) return std::nullopt;
  const ZydisDecoder decoder = x86_decoder(file.machine());
  ZydisDecodedInstruction decoded;
  if (ZYAN_FAILED(
          ZydisDecoderDecodeInstruction(&decoder, nullptr, code.data(), code.size(), &decoded))) {
    return std::nullopt;
  }
  return x86_instruction(address, decoded);
}

std::vector<Instruction> decode_range(const ElfFile& file, ElfRange range) {
  std::vector<Instruction> instructions;
  for (ElfAddress at = range.begin; at < range.end; at = instructions.back().end()) {
    const std::optional<Instruction> instruction = decode_instruction(file, at);
    if (!instruction) break;
    instructions.push_back(*instruction);
  }
  return instructions;
}

bool follows_call(const ElfFile& file, ElfAddress address) {
  constexpr std::array<uint8_t, 7> kCallLengths = {5, 6, 2, 3, 4, 7, 8};
  return std::any_of(kCallLengths.begin(), kCallLengths.end(), [&](uint8_t length) {
    const std::optional<Instruction> instruction = decode_instruction(file, address - length);
    return instruction && instruction->flow == Flow::kCall && instruction->length == length;
  });
}

std::optional<Instruction> InstructionSweep::containing(ElfAddress address, ElfAddress boundary) {
  if (file_.machine() == Machine::kAarch64)
    return decode_instruction(file_, address - address.value() % 4);
  if (reached_ < boundary || reached_ > address) reached_ = boundary;
  while (true) {
    const std::optional<Instruction> instruction = decode_instruction(file_, reached_);
    if (!instruction || address < instruction->end()) return instruction;
    reached_ = instruction->end();
  }
}

}  // namespace inlinegrind
