// 32-bit Arm, with Thumb. Its code is not decoded: its stacks are unwound and not repaired. The
// lowest bit of a symbol or a return address marks Thumb code, and is no part of the address.
#include "binary/arch/arch.h"

namespace inlinegrind {
namespace {

/// Thumb code keeps its frame pointer in r7, and Arm code in r11. Neither points to a fixed place
/// in the frame, so it serves only where a rule names it.
constexpr RegisterNames kArmRegisters{13, 7, 14, 15, 0, 0xff0};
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
                           .signal_rule_overrides_cfi = true}};

}  // namespace inlinegrind
