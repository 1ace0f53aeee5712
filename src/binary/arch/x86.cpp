// x86-64, and the decoder that i386 shares with it. Zydis does the decoding.
#include "binary/arch/x86.h"

namespace inlinegrind {
namespace {

constexpr std::array<std::string_view, 2> kX86CallOpcodes = {"\xe8", "\xff\x15"};
/// For perf's ax, bx, cx, dx, si, di, bp, sp, ip, flags, six segments and r8 to r15. 99 is none.
constexpr std::array<uint8_t, 24> kX86DwarfNumbers = {0,  3,  2,  1,  4, 5, 6,  7,  16, 99, 99, 99,
                                                      99, 99, 99, 99, 8, 9, 10, 11, 12, 13, 14, 15};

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

template <ZydisMachineMode kMode, ZydisStackWidth kWidth>
std::optional<Instruction> x86_decode(std::string_view code, ElfAddress address) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, kMode, kWidth);
  ZydisDecodedInstruction decoded;
  if (code.empty() || ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, nullptr, code.data(),
                                                                code.size(), &decoded))) {
    return std::nullopt;
  }
  constexpr uint8_t kRelativeToRip = 5;
  Instruction instruction{address, decoded.length, x86_flow(decoded)};
  instruction.repeats = (decoded.attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE |
                                               ZYDIS_ATTRIB_HAS_REPNE)) != 0;
  instruction.is_padding =
      decoded.mnemonic == ZYDIS_MNEMONIC_NOP || decoded.mnemonic == ZYDIS_MNEMONIC_INT3;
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

void find_x86_slots(const ElfFile& file, const ElfSection& section, StubsBySlot& stubs) {
  constexpr size_t kJumpLength = 6;  // ff 25 and a displacement: jmp *slot(%rip)
  const bool short_stubs = section.entry_size == 8 || section.bytes.size() % 16 != 0 ||
                           (section.bytes.size() > 10 && section.bytes.substr(8, 2) == "\xff\x25" &&
                            section.bytes.starts_with("\xff\x25"));
  const size_t size = short_stubs ? 8 : 16;
  for (size_t at = 0; at + size <= section.bytes.size(); at += size) {
    const std::string_view code = section.bytes.substr(at, size);
    const size_t jump = code.find("\xff\x25");
    if (jump == std::string_view::npos || jump + kJumpLength > size) continue;
    const ElfAddress begin = section.range.begin + at;
    const auto displacement = static_cast<uint64_t>(file.cursor(code.substr(jump + 2)).i32());
    stubs[begin + jump + kJumpLength + displacement] = {begin, begin + size};
  }
}

/// musl's signal trampoline has no CFI. `address` may be that of the nop which stands in for a call
/// before it.
std::optional<UnwindRule> x86_signal_rule(const ElfFile& file, ElfAddress address) {
  using namespace std::string_view_literals;
  constexpr auto kSigreturn = "\x90\x48\xc7\xc0\x0f\0\0\0\x0f\x05"sv;  // mov $15, %rax; syscall
  constexpr int32_t kRegistersInSignalFrame = 40;
  constexpr std::array<uint8_t, 17> kSavedInOrder = {8, 9, 10, 11, 12, 13, 14, 15, 5,
                                                     4, 6, 3,  1,  0,  2,  7,  16};
  constexpr std::array<uint64_t, 4> kInstructionStarts = {0, 1, 8, 10};
  if (std::ranges::none_of(kInstructionStarts, [&](uint64_t start) {
        return file.code_at(address - start).starts_with(kSigreturn);
      })) {
    return std::nullopt;
  }
  UnwindRule rule{.cfa_register = kX86Registers.stack_pointer, .signal_frame = true};
  for (const uint8_t number : kSavedInOrder)
    rule.add_slot(number, kRegistersInSignalFrame + 8 * rule.slot_count);
  return rule;
}

/// Several entries of a jump table are tried, since the first few may all lead to the function's
/// cold part.
constexpr uint64_t kCasesTried = 4;

JumpSource source_in_memory(const ElfFile& file, const ZydisDecodedOperand& memory,
                            ElfRange function) {
  if (memory.mem.index == ZYDIS_REGISTER_NONE) return JumpSource::kPointer;
  if (memory.mem.base != ZYDIS_REGISTER_NONE) return JumpSource::kTable;
  const ElfAddress table(static_cast<uint64_t>(memory.mem.disp.value));
  for (uint64_t index = 0; index < kCasesTried; ++index) {
    const ElfAddress entry = file.stored_address(table + index * sizeof(uint64_t));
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

/// A position-independent switch adds a table's entry to a base address. So does a call through a
/// relative vtable, but there the base comes from the object.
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

/// The address that the x86 instruction with its opcode first in `code` refers to, if it is one
/// that can take a function's. `code` is at `address`.
std::optional<uint64_t> address_operand(std::string_view code, ElfAddress address) {
  constexpr uint8_t kLea = 0x8d;
  constexpr uint8_t kCall = 0xe8;
  constexpr uint8_t kMovToRegister = 0xb8;
  constexpr uint8_t kRegisterBits = 0x07;
  constexpr uint8_t kOperandBits = 0xc7;
  constexpr uint8_t kRelativeToNext = 0x05;
  constexpr size_t kLongest = 2 + sizeof(uint32_t);
  if (code.size() < kLongest) return std::nullopt;
  ByteCursor cursor(code);
  const uint8_t opcode = cursor.u8();
  if ((opcode & ~kRegisterBits) == kMovToRegister) return cursor.u32();
  if (opcode != kCall && (opcode != kLea || (cursor.u8() & kOperandBits) != kRelativeToNext))
    return std::nullopt;
  const auto distance = static_cast<uint64_t>(int64_t{cursor.i32()});
  return address.value() + (code.size() - cursor.size()) + distance;
}

/// Tries every byte as an opcode. An exact match of 32 bits after the right opcode is no accident.
void x86_find_references(const CodeSegment& segment, References& references) {
  for (size_t at = 0; at < segment.bytes.size(); ++at) {
    const ElfAddress address = segment.range.begin + at;
    const auto operand = address_operand(segment.bytes.substr(at), address);
    const auto wanted = operand ? references.find(*operand) : references.end();
    if (wanted != references.end()) wanted->second.push_back(address);
  }
}

bool x86_has_frame_record(const ElfFile& file, const UnwindRule& rule, ElfAddress address) {
  if (rule.cfa_expression.empty()) return rule.cfa_register == kX86Registers.frame_pointer;
  // Outside the PLT, an expression means that the function realigns the stack, and then finds its
  // frame through the frame pointer.
  return !is_in_plt(file, address);
}

}  // namespace

std::optional<Instruction> decode_i386(std::string_view code, ElfAddress address) {
  return x86_decode<ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32>(code, address);
}

constinit const Arch kX86_64{
    .elf_machine = EM_X86_64,
    .word_size = 8,
    .decode = x86_decode<ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64>,
    .disassemble = disassemble_x86_64,
    .call_sizes = kX86CallSizes,
    .spin_hint = kPause,
    .unwinding =
        Unwinding{
            .perf_names = "x86_64",
            .is_perf_mask = [](uint64_t mask) { return static_cast<uint32_t>(mask) == 0xff0fff; },
            .dwarf_numbers = kX86DwarfNumbers,
            .compat = &kI386,
            .registers = kX86Registers,
            .frame_record = FrameRecord{0, 8, true},
            .signal_rule = x86_signal_rule,
            .infer_rule = infer_x86_rule,
            .is_first_code = is_first_x86_code},
    .linking = Linking{.find_plt_slots = find_x86_slots,
                       .relative = R_X86_64_RELATIVE,
                       .indirect_relative = R_X86_64_IRELATIVE,
                       .absolute_32 = R_X86_64_32,
                       .absolute_64 = R_X86_64_64},
    .idioms = Idioms{.jump_source = x86_jump_source,
                     .addresses_taken = x86_addresses_taken,
                     .has_frame_record = x86_has_frame_record,
                     .find_references = x86_find_references,
                     .call_opcodes = kX86CallOpcodes,
                     .retpoline_prefixes = "__x86_indirect_thunk __llvm_retpoline",
                     .describes_epilogues = true}};

}  // namespace inlinegrind
