// 64-bit RISC-V. Its code is not decoded: its stacks are unwound and not repaired. No frame pointer
// is followed: s0 is the first register that compilers take for other uses, and where it is one, a
// leaf's record is laid out differently.
#include "binary/arch/arch.h"

namespace inlinegrind {
namespace {

/// DWARF has no number for the program counter, so it takes the one after x31.
constexpr RegisterNames kRiscvRegisters{2, 8, 1, 32, 10, 0xffc0300};
/// perf and the kernel's signal frame keep the program counter in the place of x0, which is zero.
constexpr std::array<uint8_t, 32> kRiscvDwarfNumbers = {32, 1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                                        11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                                        22, 23, 24, 25, 26, 27, 28, 29, 30, 31};

/// A stub is "auipc t3, upper; ld t3, lower(t3); jalr t1, t3; nop".
void find_riscv_slots(const ElfFile& /*file*/, const ElfSection& section, StubsBySlot& stubs) {
  for (size_t at = 0; at + 16 <= section.bytes.size(); at += 16) {
    ByteCursor code(section.bytes.substr(at));
    const int64_t auipc = code.i32();
    const int64_t load = code.i32();
    if ((auipc & 0xfff) != 0xe17 || (load & 0xfffff) != 0xe3e03) continue;
    const ElfAddress begin = section.range.begin + at;
    stubs[begin + static_cast<uint64_t>((auipc & ~0xfff) + (load >> 20))] = {begin, begin + 16};
  }
}

/// The vdso's CFI marks the signal trampoline as one, but does not say where the registers are.
std::optional<UnwindRule> riscv_signal_rule(const ElfFile& file, ElfAddress address) {
  using namespace std::string_view_literals;
  constexpr auto kSigreturn = "\x93\x08\xb0\x08\x73\0\0\0"sv;  // li a7, 139; ecall
  constexpr int32_t kRegistersInSignalFrame = 304;
  // As a return address, the first instruction is looked up one byte before it.
  const ElfAddress instruction = address + address.value() % 2;
  if (!file.code_at(instruction).starts_with(kSigreturn) &&
      !file.code_at(address - 4).starts_with(kSigreturn)) {
    return std::nullopt;
  }
  UnwindRule rule{.cfa_register = kRiscvRegisters.stack_pointer, .signal_frame = true};
  for (const uint8_t number : kRiscvDwarfNumbers)
    rule.add_slot(number, kRegistersInSignalFrame + 8 * rule.slot_count);
  return rule;
}

/// Whether a jal, a jalr or a c.jalr that links ra could end at `address`.
bool follows_riscv_call(const ElfFile& file, ElfAddress address) {
  const std::string_view code = file.code_at(address - 4);
  if (code.size() < 4 || address.value() % 2 != 0) return false;
  const uint32_t word = ByteCursor(code).u32();
  return (word & 0xfff) == 0x0ef || (word & 0x7fff) == 0x0e7 || (word & 0xf07f0000) == 0x90020000;
}

}  // namespace

constinit const Arch kRiscv64{
    .elf_machine = EM_RISCV,
    .word_size = 8,
    .objdump_triplets = "riscv64-linux-gnu riscv64-unknown-linux-gnu riscv64-unknown-elf",
    .unwinding = Unwinding{.perf_names = "riscv64",
                           .is_perf_mask = [](uint64_t mask) { return mask == 0xffffffff; },
                           .dwarf_numbers = kRiscvDwarfNumbers,
                           .registers = kRiscvRegisters,
                           .has_link_register = true,
                           .signal_rule = riscv_signal_rule,
                           .signal_rule_overrides_cfi = true,
                           .llvm_omits_epilogues = true,
                           .follows_call = follows_riscv_call},
    .linking = Linking{.find_plt_slots = find_riscv_slots,
                       .relative = R_RISCV_RELATIVE,
                       .indirect_relative = R_RISCV_IRELATIVE}};

}  // namespace inlinegrind
