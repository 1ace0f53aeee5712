#include <algorithm>

#include "binary/calls/idioms.h"
#include "binary/calls/x86_operation.h"

namespace inlinegrind {
namespace {

/// The first few cases may all lie in the function's cold piece.
constexpr uint64_t kCasesTried = 4;

JumpSource source_in_memory(const ElfFile& file, const ZydisDecodedOperand& memory,
                            ElfRange function) {
  if (memory.mem.index == ZYDIS_REGISTER_NONE) return JumpSource::kPointer;
  if (memory.mem.base != ZYDIS_REGISTER_NONE) return JumpSource::kTable;
  const ElfAddress table(static_cast<uint64_t>(memory.mem.disp.value));
  for (uint64_t index = 0; index < kCasesTried; ++index) {
    const ElfAddress entry = stored_address(file, table + index * sizeof(uint64_t));
    if (function.contains(entry) && entry != function.begin) return JumpSource::kSwitch;
  }
  return JumpSource::kTable;
}

/// Whether `code` leaves in `holder` a label of the function, or a table of distances to such
/// labels.
bool holds_switch_base(const ElfFile& file, std::span<const Instruction> code, ZydisRegister holder,
                       ElfRange function) {
  const auto writer = std::find_if(code.rbegin(), code.rend(), [&](const Instruction& earlier) {
    return earlier.flow == Flow::kNext && X86Operation(file, earlier).writes(holder);
  });
  if (writer == code.rend()) return false;
  const X86Operation maker(file, *writer);
  if (!maker.is(ZYDIS_MNEMONIC_LEA, ZYDIS_OPERAND_TYPE_MEMORY) ||
      maker.operands[1].mem.base != ZYDIS_REGISTER_RIP) {
    return false;
  }
  const ElfAddress base = writer->end() + static_cast<uint64_t>(maker.operands[1].mem.disp.value);
  if (function.contains(base)) return true;
  ByteCursor table = file.cursor(file.data_at(base).substr(0, kCasesTried * sizeof(int32_t)));
  while (table.size() >= sizeof(int32_t)) {
    const ElfAddress entry = base + static_cast<uint64_t>(table.i32());
    if (function.contains(entry) && entry != function.begin) return true;
  }
  return false;
}

/// Position-independent code adds a table's entry to a base. So does a call through a relative
/// vtable, but there the base comes from the object.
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
    std::array<ZydisRegister, 2> terms{};
    if (maker.is(ZYDIS_MNEMONIC_ADD, ZYDIS_OPERAND_TYPE_REGISTER)) {
      terms = {maker.operands[1].reg.value, maker.operands[0].reg.value};
    } else if (maker.is(ZYDIS_MNEMONIC_LEA, ZYDIS_OPERAND_TYPE_MEMORY) &&
               maker.operands[1].mem.index != ZYDIS_REGISTER_NONE) {
      terms = {maker.operands[1].mem.base, maker.operands[1].mem.index};
    } else {
      break;
    }
    const bool is_switch = std::ranges::any_of(terms, [&](ZydisRegister term) {
      return holds_switch_base(file, code.first(code.size() - back), term, function);
    });
    return is_switch ? JumpSource::kSwitch : JumpSource::kTable;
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
