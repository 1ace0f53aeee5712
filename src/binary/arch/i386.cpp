// i386. It has x86-64's decoder, but no idioms: its stacks are unwound and not repaired.
#include "base/text/text.h"
#include "binary/arch/x86.h"
#include "binary/binary.h"

namespace inlinegrind {
namespace {

constexpr RegisterNames kI386Registers{4, 5, 8, 8, 0, 0xe8};
/// For perf's ax, bx, cx, dx, si, di, bp, sp and ip, which a 64-bit kernel numbers alike.
constexpr std::array<uint8_t, 9> kI386DwarfNumbers = {0, 3, 1, 2, 6, 7, 5, 4, 8};

/// What position-independent code keeps in ebx when it calls through the PLT.
ElfAddress global_offset_table(const ElfFile& file) {
  for (ByteCursor entries = file.cursor(file.section_bytes(".dynamic")); entries.size() >= 8;) {
    const uint32_t tag = entries.u32();
    const ElfAddress value(entries.u32());
    if (tag == DT_PLTGOT) return value;
  }
  return {};
}

/// A stub is "jmp *slot" or "jmp *offset(%ebx)", perhaps after an endbr32. One that is bound at
/// start-up is padded to 8 bytes by a two-byte nop, and any other takes 16.
void find_i386_slots(const ElfFile& file, const ElfSection& section, StubsBySlot& stubs) {
  const ElfAddress table = global_offset_table(file);
  for (size_t at = 0, size = 0; at + 8 <= section.bytes.size(); at += size) {
    std::string_view code = section.bytes.substr(at, 16);
    size = code.substr(6, 2) == "\x66\x90" ? 8 : 16;
    if (code.starts_with("\xf3\x0f\x1e\xfb")) code.remove_prefix(4);
    const bool is_relative = code.starts_with("\xff\xa3") && table.known();
    if (code.size() < 6 || (!is_relative && !code.starts_with("\xff\x25"))) continue;
    const auto base = static_cast<uint32_t>(is_relative ? table.value() : 0);
    const ElfAddress begin = section.range.begin + at;
    stubs[ElfAddress(base + file.cursor(code.substr(2)).u32())] = {begin, begin + size};
  }
}

/// The vdso describes its signal trampolines, but those of a static C library have no CFI.
std::optional<UnwindRule> i386_signal_rule(const ElfFile& file, ElfAddress address) {
  using namespace std::string_view_literals;
  constexpr auto kSigreturn = "\x58\xb8\x77\0\0\0\xcd\x80"sv;  // pop %eax; mov $119, %eax; int $128
  constexpr auto kRtSigreturn = "\xb8\xad\0\0\0\xcd\x80"sv;    // mov $173, %eax; int $128
  constexpr std::array<uint8_t, 8> kSavedInOrder = {7, 6, 5, 4, 3, 2, 1, 0};
  constexpr int32_t kCounterAfterRegisters = 40;
  const auto starts = [&](int64_t before, std::string_view code) {
    return file.code_at(address - static_cast<uint64_t>(before)).starts_with(code);
  };
  // As a return address, the first instruction is looked up one byte before it.
  int32_t registers_at = 0;
  if (starts(-1, kSigreturn) || starts(0, kSigreturn)) {
    registers_at = 20;
  } else if (starts(1, kSigreturn) || starts(6, kSigreturn)) {
    registers_at = 16;
  } else if (starts(-1, kRtSigreturn) || starts(0, kRtSigreturn) || starts(5, kRtSigreturn)) {
    registers_at = 176;
  } else {
    return std::nullopt;
  }
  UnwindRule rule{.cfa_register = kI386Registers.stack_pointer, .signal_frame = true};
  for (const uint8_t number : kSavedInOrder)
    rule.add_slot(number, registers_at + 4 * rule.slot_count);
  rule.add_slot(kI386Registers.program_counter, registers_at + kCounterAfterRegisters);
  return rule;
}

/// Position-independent code learns its own address by calling "mov (%esp), %reg; ret". The copies
/// of that in the C library's start-up files have no CFI, and the linker prefers them.
std::optional<UnwindRule> rule_in_thunk(const ElfFile& file, ElfAddress address) {
  const auto starts_thunk = [&](ElfAddress start) {
    const std::string_view code = file.code_at(start);
    return code.size() >= 4 && (ByteCursor(code).u32() & 0xffffc7ff) == 0xc324048b;
  };
  if (!starts_thunk(address) && !starts_thunk(address - 3)) return std::nullopt;
  UnwindRule rule{.cfa_register = kI386Registers.stack_pointer, .cfa_offset = 4};
  rule.add_slot(kI386Registers.return_address, -4);
  return rule;
}

/// glibc's CFI ends before a clone system call, since the new thread has another stack after it.
/// The parent waits there, with its frame as it was.
std::optional<UnwindRule> rule_after_clone(Binary& binary, ElfAddress address) {
  using namespace std::string_view_literals;
  constexpr uint64_t kSetUpBytes = 12;
  const std::string_view code = binary.file().code_at(address - kSetUpBytes).substr(0, kSetUpBytes);
  // These load the number of clone or of clone3.
  const bool clones = contains(code, "\xb8\x78\0\0\0"sv) || contains(code, "\xb8\xb3\x01\0\0"sv);
  if (!clones || !code.ends_with("\xcd\x80")) return std::nullopt;
  std::optional<UnwindRule> rule = binary.unwind_table().rule_at(address - 3);
  if (rule) rule->is_inferred = rule->follows_clone = true;
  return rule;
}

std::optional<UnwindRule> infer_i386_rule(Binary& binary, ElfAddress address, bool is_return) {
  if (is_return) return std::nullopt;
  if (auto rule = rule_in_thunk(binary.file(), address)) return rule;
  return rule_after_clone(binary, address);
}

}  // namespace

constinit const Arch kI386{
    .elf_machine = EM_386,
    .word_size = 4,
    .decode = decode_i386,
    .disassemble = disassemble_i386,
    .call_sizes = kX86CallSizes,
    .spin_hint = kPause,
    .unwinding = Unwinding{.perf_names = "i386 i486 i586 i686",
                           .is_perf_mask = [](uint64_t mask) { return mask == 0xffff; },
                           .dwarf_numbers = kI386DwarfNumbers,
                           .registers = kI386Registers,
                           .frame_record = FrameRecord{0, 4, true},
                           .signal_rule = i386_signal_rule,
                           .infer_rule = infer_i386_rule},
    .linking = Linking{.find_plt_slots = find_i386_slots,
                       .relative = R_386_RELATIVE,
                       .indirect_relative = R_386_IRELATIVE}};

}  // namespace inlinegrind
