// aarch64. Of its instructions only the branches are decoded, and the few others that the idioms
// need.
#include "binary/arch/arch.h"

namespace inlinegrind {
namespace {

constexpr RegisterNames kAarch64Registers{31, 29, 30, 32, 0, 0x3ff80000};
constexpr std::array<uint8_t, 1> kAarch64CallSizes = {4};

constexpr uint64_t field(uint32_t word, unsigned lowest_bit, unsigned width) {
  return word >> lowest_bit & ((uint64_t{1} << width) - 1);
}

/// In two's complement, ready to be added to an address.
constexpr uint64_t signed_field(uint32_t word, unsigned lowest_bit, unsigned width) {
  const uint64_t sign = uint64_t{1} << (width - 1);
  return (field(word, lowest_bit, width) ^ sign) - sign;
}

/// The distance that an adr holds in bytes, and an adrp in pages.
constexpr uint64_t adr_distance(uint32_t word) {
  return 4 * signed_field(word, 5, 19) + field(word, 29, 2);
}

constexpr ElfAddress adrp_page(ElfAddress address, uint32_t word) {
  return ElfAddress(address.value() & ~(kPageSize - 1)) + adr_distance(word) * kPageSize;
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

std::optional<Instruction> aarch64_decode(std::string_view code, ElfAddress address) {
  if (code.size() < 4 || address.value() % 4 != 0) return std::nullopt;
  const uint32_t word = ByteCursor(code).u32();
  Instruction instruction{address, 4, aarch64_flow(word)};
  instruction.is_padding = word == 0xd503201f;  // nop
  if ((word & 0x7c000000) == 0x14000000) {      // b, bl
    instruction.target = address + 4 * signed_field(word, 0, 26);
  } else if (instruction.flow == Flow::kConditionalJump) {
    const bool tests_bit = (word & 0x7e000000) == 0x36000000;
    instruction.target = address + 4 * signed_field(word, 5, tests_bit ? 14 : 19);
  }
  return instruction;
}

/// A stub is "adrp x16, page; ldr x17, [x16, offset]; add; br".
void find_aarch64_slots(const ElfFile& /*file*/, const ElfSection& section, StubsBySlot& stubs) {
  for (size_t at = 0; at + 16 <= section.bytes.size(); at += 4) {
    ByteCursor code(section.bytes.substr(at));
    const uint32_t adrp = code.u32();
    const uint32_t ldr = code.u32();
    if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211) continue;
    const ElfAddress begin = section.range.begin + at;
    stubs[adrp_page(begin, adrp) + 8 * field(ldr, 10, 12)] = {begin, begin + 16};
  }
}

/// The kernel gives its aarch64 signal trampoline no CFI, so it is known by its code.
std::optional<UnwindRule> aarch64_signal_rule(const ElfFile& file, ElfAddress address) {
  using namespace std::string_view_literals;
  constexpr auto kSigreturn = "\x68\x11\x80\xd2\x01\x00\x00\xd4"sv;  // mov x8, #139; svc #0
  constexpr int32_t kRegistersInSignalFrame = 312;
  const ElfAddress instruction = address + -address.value() % 4;
  if (!file.code_at(instruction).starts_with(kSigreturn) &&
      !file.code_at(address - 4).starts_with(kSigreturn)) {
    return std::nullopt;
  }
  UnwindRule rule;
  rule.cfa_register = kAarch64Registers.stack_pointer;
  rule.signal_frame = true;
  for (uint8_t number = 0; number < kRegisterCount; ++number) {
    rule.add_slot(number, kRegistersInSignalFrame + 8 * number);
  }
  return rule;
}

/// Outside the code this gives 0, which is not a valid instruction.
uint32_t word_at(const ElfFile& file, ElfAddress address) {
  const std::string_view code = file.code_at(address);
  return code.size() >= 4 ? ByteCursor(code).u32() : 0;
}

uint64_t written_register(uint32_t word) { return field(word, 0, 5); }
uint64_t read_register(uint32_t word) { return field(word, 5, 5); }

bool is_adr(uint32_t word) { return (word & 0x9f000000) == 0x10000000; }
bool is_adrp(uint32_t word) { return (word & 0x9f000000) == 0x90000000; }
bool adds_constant(uint32_t word) { return (word & 0xffc00000) == 0x91000000; }
bool adds_register(uint32_t word) { return (word & 0xff000000) == 0x8b000000; }
bool loads_with_index(uint32_t word) { return (word & 0xffe00c00) == 0xf8600800; }
bool moves_register(uint32_t word) { return (word & 0xffe0ffe0) == 0xaa0003e0; }
bool is_store(uint32_t word) { return (word & 0x0a400000) == 0x08000000; }

/// Whether `code` leaves in `holder` a label of the function.
bool holds_label(const ElfFile& file, std::span<const Instruction> code, uint64_t holder,
                 ElfRange function) {
  for (auto earlier = code.rbegin(); earlier != code.rend(); ++earlier) {
    const uint32_t word = word_at(file, earlier->address);
    if (earlier->flow == Flow::kNext && written_register(word) == holder && !is_store(word))
      return is_adr(word) && function.contains(earlier->address + adr_distance(word));
  }
  return false;
}

/// A switch adds a table's entry to the address of a label, while a call through a relative vtable
/// adds it to the address of the table.
JumpSource aarch64_jump_source(const ElfFile& file, std::span<const Instruction> code,
                               ElfRange function) {
  uint64_t holder = read_register(word_at(file, code.back().address));
  for (size_t back = 2; back <= std::min(code.size(), kJumpLookBack); ++back) {
    const Instruction& earlier = code[code.size() - back];
    if (earlier.flow == Flow::kConditionalJump) continue;
    if (earlier.flow != Flow::kNext) break;
    const uint32_t word = word_at(file, earlier.address);
    if (written_register(word) != holder || is_store(word)) continue;
    if (adds_register(word)) {
      return holds_label(file, code.first(code.size() - back), read_register(word), function)
                 ? JumpSource::kSwitch
                 : JumpSource::kTable;
    }
    if (loads_with_index(word)) return JumpSource::kTable;
    if (!moves_register(word)) break;
    holder = field(word, 16, 5);
  }
  return JumpSource::kPointer;
}

/// An adrp loads the address of a page, and a later add supplies the offset in it.
std::vector<ElfAddress> aarch64_addresses_taken(const ElfFile& file,
                                                std::span<const Instruction> code) {
  std::array<ElfAddress, 32> pages;
  std::vector<ElfAddress> addresses;
  for (const Instruction& instruction : code) {
    const uint32_t word = word_at(file, instruction.address);
    if (is_adrp(word)) {
      pages.at(written_register(word)) = adrp_page(instruction.address, word);
    } else if (is_adr(word)) {
      addresses.push_back(instruction.address + adr_distance(word));
    } else if (adds_constant(word) && pages.at(read_register(word)).known()) {
      addresses.push_back(pages.at(read_register(word)) + field(word, 10, 12));
    }
  }
  return addresses;
}

/// A veneer is recognized by its use of x16 and x17, which the ABI reserves for linkers.
std::optional<Veneer> aarch64_veneer_at(const ElfFile& file, ElfAddress address) {
  constexpr uint32_t kBranchToX16 = 0xd61f0200;
  constexpr uint32_t kOwnAddressToX17 = 0x10000011;
  constexpr uint64_t kX16 = 16;
  const auto word = [&](uint64_t index) { return word_at(file, address + 4 * index); };
  const auto veneer = [&](uint64_t words, ElfAddress target) {
    return Veneer{{address, address + 4 * words}, target};
  };
  if (written_register(word(0)) != kX16) return std::nullopt;
  if (is_adrp(word(0)) && adds_constant(word(1)) && word(2) == kBranchToX16)
    return veneer(3, adrp_page(address, word(0)) + field(word(1), 10, 12));
  const bool loads_literal = (word(0) & 0xff000000) == 0x58000000;
  if (!loads_literal) return std::nullopt;
  const ElfAddress literal = file.stored_address(address + 4 * signed_field(word(0), 5, 19));
  if (word(1) == kBranchToX16) return veneer(2, literal);
  if (word(1) == kOwnAddressToX17 && adds_register(word(2)) && word(3) == kBranchToX16)
    return veneer(4, address + 4 + literal.value());
  return std::nullopt;
}

/// Call-frame information says when the record is saved, but not when the frame pointer is set to
/// it. So the next instructions are searched for the one that does so.
bool aarch64_has_frame_record(const ElfFile& file, const UnwindRule& rule, ElfAddress address) {
  if (rule.return_in_register) return false;
  constexpr uint64_t kLongestPrologue = 16;
  for (uint64_t index = 0; index < kLongestPrologue; ++index) {
    const std::optional<Instruction> next = decode_instruction(file, address + 4 * index);
    if (!next || next->flow != Flow::kNext) break;
    const uint32_t word = word_at(file, next->address);
    if (adds_constant(word) && written_register(word) == kAarch64Registers.frame_pointer &&
        read_register(word) == kAarch64Registers.stack_pointer) {
      return false;
    }
  }
  return true;
}

}  // namespace

constinit const Arch kAarch64{
    .elf_machine = EM_AARCH64,
    .word_size = 8,
    .instruction_size = 4,
    .decode = aarch64_decode,
    .objdump_triplets =
        "aarch64-linux-gnu aarch64-unknown-linux-gnu aarch64-none-linux-gnu aarch64-none-elf",
    .call_sizes = kAarch64CallSizes,
    .spin_hint = "\x3f\x20\x03\xd5",  // yield
    .unwinding =
        Unwinding{.perf_names = "aarch64 arm64",
                  .is_perf_mask = [](uint64_t mask) { return (mask & 0x3ffffffff) == 0x1ffffffff; },
                  .compat = &kArm,
                  .registers = kAarch64Registers,
                  .frame_record = FrameRecord{0, 8, false},
                  .has_link_register = true,
                  .address_mask = (uint64_t{1} << 48) - 1,
                  .signal_rule = aarch64_signal_rule,
                  .signal_rule_overrides_cfi = true},
    .linking = Linking{.find_plt_slots = find_aarch64_slots,
                       .landing_pad = "\x5f\x24\x03\xd5",  // bti c
                       .relative = R_AARCH64_RELATIVE,
                       .indirect_relative = R_AARCH64_IRELATIVE,
                       .absolute_32 = R_AARCH64_ABS32,
                       .absolute_64 = R_AARCH64_ABS64},
    .idioms = Idioms{.jump_source = aarch64_jump_source,
                     .addresses_taken = aarch64_addresses_taken,
                     .has_frame_record = aarch64_has_frame_record,
                     .veneer_at = aarch64_veneer_at}};

}  // namespace inlinegrind
