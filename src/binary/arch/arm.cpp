// 32-bit Arm, with Thumb. Its code is not decoded: its stacks are unwound and not repaired. The
// lowest bit of a symbol or a return address marks Thumb code, and is no part of the address.
#include <bit>

#include "base/text/text.h"
#include "binary/arch/arm_unwind_index.h"
#include "binary/binary.h"

namespace inlinegrind {
namespace {

/// A 64-bit kernel has r0 to r14 in the same places, but lr, sp and pc in its own. 99 is none.
constexpr std::array<uint8_t, 33> kArmDwarfNumbers = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                                      11, 12, 13, 14, 15, 99, 99, 99, 99, 99, 99,
                                                      99, 99, 99, 99, 99, 99, 99, 99, 14, 13, 15};

/// A C library's trampoline loads the number of sigreturn or rt_sigreturn into r7, and calls it.
std::optional<UnwindRule> arm_signal_rule(const ElfFile& file, ElfAddress address) {
  using namespace std::string_view_literals;
  struct Trampoline {
    std::string_view code;
    uint64_t second_instruction_at;
    int32_t registers_at;
  };
  constexpr std::array<Trampoline, 6> kTrampolines = {{{"\x77\x70\xa0\xe3\0\0\0\xef"sv, 4, 32},
                                                       {"\xad\x70\xa0\xe3\0\0\0\xef"sv, 4, 160},
                                                       {"\x4f\xf0\x77\x07\0\xdf"sv, 4, 32},
                                                       {"\x4f\xf0\xad\x07\0\xdf"sv, 4, 160},
                                                       {"\x77\x27\0\xdf"sv, 2, 32},
                                                       {"\xad\x27\0\xdf"sv, 2, 160}}};
  // As a return address, the first instruction is looked up one byte before it.
  const ElfAddress instruction = address + address.value() % 2;
  for (const auto& [code, second_instruction_at, registers_at] : kTrampolines) {
    if (!file.code_at(instruction).starts_with(code) &&
        !file.code_at(address - second_instruction_at).starts_with(code)) {
      continue;
    }
    UnwindRule rule{.cfa_register = kArmRegisters.stack_pointer, .signal_frame = true};
    for (uint8_t number = 0; number <= kArmRegisters.program_counter; ++number)
      rule.add_slot(number, registers_at + 4 * number);
    return rule;
  }
  return std::nullopt;
}

/// A stub is "add ip, pc, n", one or two of "add ip, ip, n", and "ldr pc, [ip, n]!". Thumb code may
/// enter it by a "bx pc" one word earlier.
void find_arm_slots(const ElfFile& file, const ElfSection& section, StubsBySlot& stubs) {
  const auto word_at = [&](size_t at) {
    return at < section.bytes.size() / 4 * 4 ? file.cursor(section.bytes.substr(at)).u32() : 0;
  };
  for (size_t at = 0; at < section.bytes.size(); at += 4) {
    if (word_at(at) >> 12 != 0xe28fc) continue;
    auto slot = static_cast<uint32_t>(section.range.begin.value() + at + 8);
    size_t last = at;
    for (; last == at || word_at(last) >> 12 == 0xe28cc; last += 4)
      slot += std::rotr(word_at(last) & 0xff, static_cast<int>(word_at(last) >> 7 & 0x1e));
    if (word_at(last) >> 12 != 0xe5bcf) continue;
    const size_t first = (word_at(at - 4) & 0xffff) == 0x4778 ? at - 4 : at;
    stubs[ElfAddress(slot + (word_at(last) & 0xfff))] = {section.range.begin + first,
                                                         section.range.begin + last + 4};
  }
}

/// Whether a bl or a blx, with a distance or a register, could end at `address`.
bool follows_call_in_set(const ElfFile& file, ElfAddress address, bool is_thumb) {
  const std::string_view code = file.code_at(address - 4);
  if (code.size() < 4 || address.value() % (is_thumb ? 2 : 4) != 0) return false;
  const uint32_t word = ByteCursor(code).u32();
  if (is_thumb) return (word & 0xc000f800) == 0xc000f000 || (word & 0xff870000) == 0x47800000;
  return (word & 0x0f000000) == 0x0b000000 || word >> 25 == 0x7d ||
         (word & 0x0ffffff0) == 0x012fff30;
}

/// A stripped file does not say which instruction set its code is in, so either will do.
bool follows_arm_call(const ElfFile& file, ElfAddress address) {
  return follows_call_in_set(file, address, true) || follows_call_in_set(file, address, false);
}

/// The index marks the first code of a program or a thread only as code that cannot be unwound. A
/// program's runs from the entry point to a call, and a thread's ends in a call and then exits.
bool is_first_arm_code(const ElfFile& file, ElfAddress address) {
  using namespace std::string_view_literals;
  // mov r7, #1; svc 0
  constexpr std::array kExits = {"\x01\x70\xa0\xe3\0\0\0\xef"sv, "\x4f\xf0\x01\x07\0\xdf"sv,
                                 "\x01\x27\0\xdf"sv};
  constexpr uint64_t kLongestStart = 96;
  const auto exits = [&](std::string_view code) {
    return file.code_at(address + 1).starts_with(code);
  };
  if (std::ranges::any_of(kExits, exits)) return true;
  const bool is_thumb = file.entry_point().value() % 2 != 0;
  const ElfAddress entry = file.entry_point() - (is_thumb ? 1 : 0);
  if (!file.is_code(entry) || address - entry > kLongestStart) return false;
  for (ElfAddress end = entry + 4; end <= address; end = end + 2) {
    if (follows_call_in_set(file, end, is_thumb)) return false;
  }
  return true;
}

std::optional<UnwindRule> infer_arm_rule(Binary& binary, ElfAddress address, bool is_return) {
  const ElfFile& file = binary.file();
  const ElfAddress inside = is_return ? address - 1 : address;
  ArmUnwindIndex tables;
  if (const ElfSection* index = file.section(".ARM.exidx"))
    std::tie(tables.index_at, tables.index) = std::pair(index->range.begin, index->bytes);
  if (const ElfSection* table = file.section(".ARM.extab"))
    std::tie(tables.table_at, tables.table) = std::pair(table->range.begin, table->bytes);
  const std::optional<std::string> instructions = tables.instructions_at(inside);
  if (!instructions && is_first_arm_code(file, inside)) return UnwindRule{.outermost = true};
  // At its first instruction no function has a frame, unless it is a piece of another.
  const std::span<const Symbol> names = binary.symbols().at(inside);
  if (!names.empty() && names[0].range.begin == address && names[0].is_sized &&
      !contains(names[0].name, ".cold")) {
    return arm_unwind_rule("", true);
  }
  return instructions ? arm_unwind_rule(*instructions, is_return) : std::nullopt;
}

}  // namespace

constinit const Arch kArm{
    .elf_machine = EM_ARM,
    .word_size = 4,
    .symbol_mode_bits = 1,
    .objdump_triplets =
        "arm-linux-gnueabihf arm-linux-gnueabi arm-linux-gnu arm-none-linux-gnueabihf "
        "arm-none-eabi",
    .unwinding = Unwinding{.perf_names = "arm",
                           .is_perf_mask = [](uint64_t mask) { return mask == 0xffff; },
                           .dwarf_numbers = kArmDwarfNumbers,
                           .registers = kArmRegisters,
                           .has_link_register = true,
                           .address_mask = ~uint64_t{1},
                           .signal_rule = arm_signal_rule,
                           .signal_rule_overrides_cfi = true,
                           .llvm_omits_epilogues = true,
                           .infer_rule = infer_arm_rule,
                           .follows_call = follows_arm_call},
    .linking = Linking{.find_plt_slots = find_arm_slots,
                       .relative = R_ARM_RELATIVE,
                       .indirect_relative = R_ARM_IRELATIVE}};

}  // namespace inlinegrind
