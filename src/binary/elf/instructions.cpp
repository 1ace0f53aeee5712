#include "binary/elf/instructions.h"

#include "binary/arch/arch.h"

namespace inlinegrind {

bool can_decode(const Arch& machine) { return machine.decode != nullptr; }

Assembly disassemble(const Arch& machine, std::string_view code, ElfAddress address) {
  return machine.disassemble != nullptr ? machine.disassemble(code, address) : Assembly();
}

std::optional<Instruction> decode_instruction(const ElfFile& file, ElfAddress address) {
  if (!can_decode(file.machine())) return std::nullopt;
  return file.machine().decode(file.code_at(address), address);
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
  const std::optional<Unwinding>& unwinding = file.machine().unwinding;
  if (unwinding && unwinding->follows_call != nullptr)
    return unwinding->follows_call(file, address);
  return std::ranges::any_of(file.machine().call_sizes, [&](uint8_t length) {
    const std::optional<Instruction> instruction = decode_instruction(file, address - length);
    return instruction && instruction->flow == Flow::kCall && instruction->length == length;
  });
}

std::optional<Instruction> InstructionSweep::containing(ElfAddress address, ElfAddress boundary) {
  if (const uint8_t size = file_.machine().instruction_size; size != 0)
    return decode_instruction(file_, address - address.value() % size);
  if (reached_ < boundary || reached_ > address) reached_ = boundary;
  while (true) {
    const std::optional<Instruction> instruction = decode_instruction(file_, reached_);
    if (!instruction || address < instruction->end()) return instruction;
    reached_ = instruction->end();
  }
}

}  // namespace inlinegrind
