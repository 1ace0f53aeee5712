// Everything that differs between the machines that programs are recorded on. Each machine has one
// Arch, defined in a file of its own in this folder and listed in kArches. No other code names a
// machine. A part that a machine leaves out turns off the features that need it.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "binary/dwarf/unwind_table.h"
#include "binary/elf/disassembly.h"
#include "binary/elf/instructions.h"
#include "binary/elf/relocations.h"

namespace inlinegrind {

class Binary;
struct Arch;

/// DWARF's numbers for the registers that unwinding follows.
struct RegisterNames {
  uint8_t stack_pointer;
  uint8_t frame_pointer;
  uint8_t return_address;
  uint8_t program_counter;
  uint8_t system_call_result;
  /// A bit for each register that a call preserves.
  uint64_t preserved;
};

/// The two words that chain frames together. Offsets count in bytes from the frame pointer.
struct FrameRecord {
  int8_t callers_frame_at;
  int8_t return_address_at;
  /// Whether the record always lies at the top of its frame, and so tells the caller's stack
  /// pointer.
  bool ends_frame;
};

/// What it takes to walk a copied stack. For each frame the unwinder reads only the plain values;
/// it calls the functions once for each distinct address.
struct Unwinding {
  /// How perf.data's names for the machine begin, as a list of words.
  std::string_view perf_names;
  /// Whether `mask` is the set of registers that perf samples on this machine.
  bool (*is_perf_mask)(uint64_t mask);
  /// DWARF's number for each of perf's registers. Empty if both number them alike.
  std::span<const uint8_t> dwarf_numbers;
  /// The machine of the 32-bit processes that this one's kernel runs, or null.
  const Arch* compat = nullptr;
  RegisterNames registers;
  /// Empty if compilers do not agree on one.
  std::optional<FrameRecord> frame_record;
  /// A call leaves its return address in a register, not on the stack.
  bool has_link_register = false;
  /// The bits of a saved return address that are the address. The others may hold a signature, or
  /// select the instruction set.
  uint64_t address_mask = ~uint64_t{0};
  /// The rule for a signal trampoline, if the code at `address` is one.
  std::optional<UnwindRule> (*signal_rule)(const ElfFile& file, ElfAddress address);
  bool signal_rule_overrides_cfi = false;
  /// LLVM's call-frame information may describe the whole frame in epilogues too, as it is at
  /// calls.
  bool llvm_omits_epilogues = false;
  /// Works out the rule for code without call-frame information, from the code or from tables of
  /// the machine's own. `address` starts an instruction, and `is_return` says that a call ends
  /// there. Empty if unsure. May be null.
  std::optional<UnwindRule> (*infer_rule)(Binary& binary, ElfAddress address, bool is_return);
  /// Whether `address` is among the first instructions of a program or a thread. May be null.
  bool (*is_first_code)(const ElfFile& file, ElfAddress address);
  /// For a machine without a decoder: whether the bytes before `address` look like a call. May be
  /// null.
  bool (*follows_call)(const ElfFile& file, ElfAddress address);
};

/// The PLT, and the types of relocation that matter here.
struct Linking {
  void (*find_plt_slots)(const ElfFile& file, const ElfSection& plt, StubsBySlot& stubs);
  /// An instruction that may stand before the stubs that find_plt_slots() finds.
  std::string_view landing_pad;
  uint32_t relative;
  uint32_t indirect_relative;
  /// Both are 0 if the debug sections of kernel modules need other types too, and are not read.
  uint32_t absolute_32;
  uint32_t absolute_64;
};

/// Where a jump through a register gets its target: from a table of labels in the function itself,
/// from a table that may hold labels or functions, or from a single pointer.
enum class JumpSource : uint8_t { kSwitch, kTable, kPointer };

/// So many instructions before a jump are searched for the one that made its target.
constexpr size_t kJumpLookBack = 12;

/// A stub that the linker adds for a branch that cannot reach its target.
struct Veneer {
  ElfRange range;
  ElfAddress target;
};

/// For each address of interest, the instructions that refer to it.
using References = absl::flat_hash_map<uint64_t, std::vector<ElfAddress>>;

/// How compilers and linkers write calls and jumps. Stacks are repaired only where these are known.
struct Idioms {
  /// Judges the jump that ends `code`, which runs from the start of `function`.
  JumpSource (*jump_source)(const ElfFile& file, std::span<const Instruction> code,
                            ElfRange function);
  /// The addresses that `code` puts into registers.
  std::vector<ElfAddress> (*addresses_taken)(const ElfFile& file,
                                             std::span<const Instruction> code);
  /// Whether the frame pointer points to the function's own record at `address`, which has `rule`.
  bool (*has_frame_record)(const ElfFile& file, const UnwindRule& rule, ElfAddress address);
  /// Null if every branch reaches its target.
  std::optional<Veneer> (*veneer_at)(const ElfFile& file, ElfAddress address);
  /// Fills in the addresses that `references` already has as keys. May be null.
  void (*find_references)(const CodeSegment& segment, References& references);
  /// If instructions vary in size: the opcodes of the calls whose operand is a 32-bit distance.
  std::span<const std::string_view> call_opcodes;
  /// How the names of retpolines begin, as a list of words.
  std::string_view retpoline_prefixes;
  /// Every compiler's call-frame information is exact in epilogues too.
  bool describes_epilogues = false;
};

struct Arch {
  uint16_t elf_machine = EM_NONE;
  uint8_t word_size = 8;
  /// The bits of a function symbol's value that are no part of its address.
  uint64_t symbol_mode_bits = 0;
  /// 0 if instructions vary in size.
  uint8_t instruction_size = 0;
  /// `code` starts with the instruction at `address`. Either function may be null.
  std::optional<Instruction> (*decode)(std::string_view code, ElfAddress address) = nullptr;
  Assembly (*disassemble)(std::string_view code, ElfAddress address) = nullptr;
  /// The GNU triplets, as a list of words, whose objdump lists the code where `disassemble` is
  /// null.
  std::string_view objdump_triplets;
  /// The sizes that a call instruction can have, the most common first.
  std::span<const uint8_t> call_sizes;
  /// The instruction by which a busy wait tells the processor that it is one.
  std::string_view spin_hint;
  std::optional<Unwinding> unwinding;
  std::optional<Linking> linking;
  std::optional<Idioms> idioms;
};

extern const Arch kX86_64;
extern const Arch kI386;
extern const Arch kAarch64;
extern const Arch kArm;
extern const Arch kRiscv64;
inline constexpr Arch kUnknownArch{};

inline constexpr std::array kArches = {&kX86_64, &kAarch64, &kArm, &kI386, &kRiscv64};

/// The first machine that passes `test`, or else kUnknownArch.
template <class Test>
const Arch& find_arch(Test test) {
  const auto found = std::ranges::find_if(kArches, [&](const Arch* arch) { return test(*arch); });
  return found != kArches.end() ? **found : kUnknownArch;
}

inline const Arch& arch_of(uint32_t elf_machine) {
  return find_arch([&](const Arch& arch) { return arch.elf_machine == elf_machine; });
}

/// Whether the file's machine has a Linking that applies to it. None does to an ABI such as x32,
/// whose words are narrower than its machine's.
inline bool knows_linking(const ElfFile& file) {
  return file.machine().linking && file.word_size() == file.machine().word_size;
}

}  // namespace inlinegrind
