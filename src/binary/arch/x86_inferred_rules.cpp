// Infers unwind rules from x86-64 code that has no call-frame information, such as musl and
// hand-written assembly. The code is executed symbolically: each register and stack word holds
// "what register R held at the start, plus N", "the word that was stored at such an address", or
// "unknown". A run from the address to a return shows where the return address and the caller's
// registers are, without knowing where the function begins. A function that never returns is run
// from its start to the address instead.
//
// The danger is a call that does not return, after which the run falls into the next function. So
// paths with fewer calls are tried first, and a path is dropped if it returns with the stack
// pointer that it had at a call: the ABI's alignment rule makes every caller move the stack pointer
// first. That rule also finds the start of a function in a stripped file. A run from the true start
// reaches its first call with the stack 8 bytes off its initial alignment, and a run from further
// on does not.
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <deque>
#include <map>

#include "base/text/text.h"
#include "binary/arch/x86.h"
#include "binary/calls/module_code.h"

namespace inlinegrind {
namespace {

constexpr uint8_t kGeneralRegisters = 16;
constexpr uint8_t kRsp = kX86Registers.stack_pointer;
constexpr uint8_t kRbp = kX86Registers.frame_pointer;
constexpr int64_t kWordBytes = 8;

bool is_preserved(uint8_t number) { return (kX86Registers.preserved >> number & 1) != 0; }

/// Empty unless `name` is a whole 64-bit general register.
std::optional<uint8_t> dwarf_number(ZydisRegister name) {
  constexpr std::array<uint8_t, kGeneralRegisters> kByEncoding = {0, 2, 1,  3,  7,  6,  4,  5,
                                                                  8, 9, 10, 11, 12, 13, 14, 15};
  if (name < ZYDIS_REGISTER_RAX || name > ZYDIS_REGISTER_R15) return std::nullopt;
  return kByEncoding.at(static_cast<size_t>(name - ZYDIS_REGISTER_RAX));
}

/// A value, expressed in terms of the registers at the start of a run.
struct SymbolicValue {
  enum class Kind : uint8_t { kUnknown, kSum, kWordAtSum };

  Kind kind = Kind::kUnknown;
  uint8_t base = 0;
  int64_t offset = 0;

  static SymbolicValue first(uint8_t number) { return {Kind::kSum, number}; }
  bool is_sum() const { return kind == Kind::kSum; }
  bool counts_from(uint8_t number) const { return is_sum() && base == number; }
  SymbolicValue plus(int64_t bytes) const {
    return is_sum() ? SymbolicValue{kind, base, offset + bytes} : SymbolicValue();
  }
  auto operator<=>(const SymbolicValue&) const = default;
};

/// The state on one path through the code.
struct SymbolicThread {
  explicit SymbolicThread(ElfAddress start) : next(start) {
    for (uint8_t number = 0; number < kGeneralRegisters; ++number)
      registers.at(number) = SymbolicValue::first(number);
  }

  SymbolicValue load(SymbolicValue address) const {
    if (!address.is_sum()) return {};
    const auto stored = words.find(address);
    return stored != words.end()
               ? stored->second
               : SymbolicValue{SymbolicValue::Kind::kWordAtSum, address.base, address.offset};
  }

  SymbolicValue address_in(const ZydisDecodedOperand& memory) const {
    const std::optional<uint8_t> base = dwarf_number(memory.mem.base);
    if (!base || memory.mem.index != ZYDIS_REGISTER_NONE) return {};
    return registers.at(*base).plus(memory.mem.disp.value);
  }

  SymbolicValue read(const ZydisDecodedOperand& operand) const {
    if (operand.size != 8 * kWordBytes) return {};
    if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) return load(address_in(operand));
    if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER) return {};
    const std::optional<uint8_t> number = dwarf_number(operand.reg.value);
    return number ? registers.at(*number) : SymbolicValue();
  }

  void write(const ZydisDecodedOperand& operand, SymbolicValue value) {
    if (operand.size != 8 * kWordBytes) value = {};
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      if (const auto number = dwarf_number(widest(operand.reg.value)))
        registers.at(*number) = value;
    } else if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
      if (const SymbolicValue address = address_in(operand); address.is_sum())
        words[address] = value;
    }
  }

  SymbolicValue pop() {
    const SymbolicValue top = load(registers[kRsp]);
    registers[kRsp] = registers[kRsp].plus(kWordBytes);
    return top;
  }

  void pass_call() {
    const SymbolicValue top = registers[kRsp];
    if (!highest_call || (top.counts_from(highest_call->base) && top > *highest_call))
      highest_call = top;
    for (uint8_t number = 0; number < kGeneralRegisters; ++number) {
      if (number != kRsp && !is_preserved(number)) registers.at(number) = {};
    }
  }

  void execute(const X86Operation& operation) {
    const ZydisDecodedOperand& target = operation.operands[0];
    const ZydisDecodedOperand& source = operation.operands[1];
    const ZydisMnemonic mnemonic = operation.instruction.mnemonic;
    const bool is_constant = source.type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    if (mnemonic == ZYDIS_MNEMONIC_PUSH) {
      const SymbolicValue value = read(target);
      registers[kRsp] = registers[kRsp].plus(-kWordBytes);
      words[registers[kRsp]] = value;
    } else if (mnemonic == ZYDIS_MNEMONIC_POP) {
      write(target, pop());
    } else if (mnemonic == ZYDIS_MNEMONIC_LEAVE) {
      registers[kRsp] = registers[kRbp];
      registers[kRbp] = pop();
    } else if (mnemonic == ZYDIS_MNEMONIC_MOV) {
      write(target, read(source));
    } else if (mnemonic == ZYDIS_MNEMONIC_LEA) {
      write(target, address_in(source));
    } else if (mnemonic == ZYDIS_MNEMONIC_ADD && is_constant) {
      write(target, read(target).plus(source.imm.value.s));
    } else if (mnemonic == ZYDIS_MNEMONIC_SUB && is_constant) {
      write(target, read(target).plus(-source.imm.value.s));
    } else if (!operation.is(ZYDIS_MNEMONIC_OR, ZYDIS_OPERAND_TYPE_IMMEDIATE) ||
               source.imm.value.u != 0) {  // An "or" with 0 is a fence or a probe of the stack.
      for (const auto& operand :
           std::span(operation.operands).first(operation.instruction.operand_count)) {
        if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) write(operand, {});
      }
    }
    had_frame =
        had_frame || (registers[kRsp].counts_from(kRsp) && registers[kRsp].offset < -kWordBytes);
  }

  ElfAddress next;
  std::array<SymbolicValue, kGeneralRegisters> registers;
  /// What this path has stored, by address.
  std::map<SymbolicValue, SymbolicValue> words;
  /// The stack pointer has been more than a word below its start. One word does not count, because
  /// code that is optimized for size loads constants by a push and a pop.
  bool had_frame = false;
  /// The highest that the stack pointer stood at any call on this path.
  std::optional<SymbolicValue> highest_call;
};

bool is_trap(const X86Operation& operation) {
  const ZydisMnemonic mnemonic = operation.instruction.mnemonic;
  return mnemonic == ZYDIS_MNEMONIC_HLT || mnemonic == ZYDIS_MNEMONIC_UD2 ||
         mnemonic == ZYDIS_MNEMONIC_INT3;
}

/// Calls `is_goal(thread, instruction)` before each instruction that can be reached, until it says
/// yes. Paths with fewer calls come first.
template <class IsGoal>
void run_paths(const ElfFile& file, SymbolicThread start, IsGoal is_goal) {
  constexpr size_t kMostInstructions = 8192;
  absl::flat_hash_set<ElfAddress> seen;
  std::deque<SymbolicThread> paths = {std::move(start)};
  while (!paths.empty() && seen.size() < kMostInstructions) {
    SymbolicThread& thread = paths.front();
    const std::optional<Instruction> instruction =
        seen.insert(thread.next).second ? decode_instruction(file, thread.next) : std::nullopt;
    if (!instruction) {
      paths.pop_front();
      continue;
    }
    if (is_goal(thread, *instruction)) return;
    thread.next = instruction->end();
    const bool is_direct = instruction->target.known() && !instruction->through_slot;
    if (instruction->flow == Flow::kCall) {
      thread.pass_call();
      paths.push_back(std::move(thread));
      paths.pop_front();
    } else if (instruction->flow == Flow::kConditionalJump && is_direct) {
      paths.push_front(thread);
      thread.next = instruction->target;
    } else if (instruction->flow == Flow::kJump && is_direct) {
      thread.next = instruction->target;
    } else if (const X86Operation operation(file, *instruction);
               instruction->flow == Flow::kNext && !is_trap(operation)) {
      thread.execute(operation);
    } else {
      paths.pop_front();
    }
  }
}

/// Records in `rule` that the caller's register is `value`. False if the value is unknown.
bool add_restoring(UnwindRule& rule, uint8_t number, SymbolicValue value) {
  constexpr uint8_t kRegisterPlusOffset = 0x92;  // DW_OP_bregx
  if (value.kind == SymbolicValue::Kind::kUnknown) return false;
  if (value == SymbolicValue::first(number)) return true;
  if (!value.is_sum() && value.base == rule.cfa_register) {
    rule.add_slot(number, static_cast<int32_t>(value.offset - rule.cfa_offset));
  } else {
    rule.computed.push_back(
        {number,
         {{kRegisterPlusOffset, value.base, static_cast<uint64_t>(value.offset)}},
         value.is_sum()});
  }
  return true;
}

/// `thread` ran from the address in question, and is about to return.
std::optional<UnwindRule> rule_from_return(const SymbolicThread& thread) {
  const SymbolicValue top = thread.registers[kRsp];
  if (!top.is_sum() || (thread.highest_call && thread.highest_call->counts_from(top.base) &&
                        top.offset <= thread.highest_call->offset)) {
    return std::nullopt;
  }
  UnwindRule rule{.cfa_register = top.base, .cfa_offset = top.offset + kWordBytes};
  bool is_whole = add_restoring(rule, kX86Registers.return_address, thread.load(top));
  for (uint8_t number = 0; number < kGeneralRegisters; ++number) {
    if (is_preserved(number))
      is_whole = is_whole && add_restoring(rule, number, thread.registers.at(number));
  }
  return is_whole ? std::optional(rule) : std::nullopt;
}

/// `thread` ran from its function's start to the address in question.
std::optional<UnwindRule> rule_from_entry(const SymbolicThread& thread) {
  const uint8_t base = thread.registers[kRsp].counts_from(kRsp) ? kRsp : kRbp;
  if (!thread.registers.at(base).counts_from(kRsp)) return std::nullopt;
  UnwindRule rule{.cfa_register = base,
                  .cfa_offset = kWordBytes - thread.registers.at(base).offset};
  rule.add_slot(kX86Registers.return_address, -kWordBytes);
  for (uint8_t number = 0; number < kGeneralRegisters; ++number) {
    const SymbolicValue callers = SymbolicValue::first(number);
    if (!is_preserved(number)) continue;
    // A loop may have changed a saved register that this path left alone.
    const auto saved = std::ranges::find_if(thread.words, [&](const auto& word) {
      return word.second == callers && word.first.counts_from(kRsp);
    });
    if (saved != thread.words.end()) {
      rule.add_slot(number, static_cast<int32_t>(saved->first.offset - kWordBytes));
    } else if (thread.registers.at(number) != callers) {
      return std::nullopt;
    }
  }
  return rule;
}

std::optional<UnwindRule> by_running_to_return(const ElfFile& file, ElfAddress address,
                                               bool is_return) {
  SymbolicThread start(address);
  if (is_return) start.pass_call();
  std::optional<UnwindRule> rule;
  run_paths(file, start, [&](const SymbolicThread& thread, const Instruction& next) {
    if (next.flow == Flow::kReturn || (next.flow == Flow::kJump && next.through_slot))
      rule = rule_from_return(thread);
    return rule.has_value();
  });
  return rule;
}

/// Unless `is_sure`, the run has to show that `entry` starts a function.
std::optional<UnwindRule> by_running_from(const ElfFile& file, ElfAddress entry, bool is_sure,
                                          ElfAddress address, bool is_return) {
  constexpr int64_t kAlignment = 16;
  std::optional<UnwindRule> rule;
  bool is_refuted = false;
  run_paths(
      file, SymbolicThread(entry), [&](const SymbolicThread& thread, const Instruction& next) {
        const SymbolicValue top = thread.registers[kRsp];
        const bool calls = next.flow == Flow::kCall;
        if (calls && !is_sure) {
          is_sure = top.counts_from(kRsp) && -top.offset % kAlignment == kWordBytes;
          is_refuted = !is_sure;
        }
        // In a function without calls, the evidence is a tail call after a frame was set up and
        // torn down.
        const bool jumps_away = next.flow == Flow::kJump && !next.target.known();
        is_sure = is_sure || (jumps_away && top == SymbolicValue::first(kRsp) && thread.had_frame);
        if (is_return ? calls && next.end() == address : next.address == address)
          rule = rule_from_entry(thread);
        return is_refuted || (rule && is_sure);
      });
  return is_sure ? rule : std::nullopt;
}

/// Candidates for the start of the function, the nearest first: addresses that follow padding, a
/// call, a jump or a return.
std::vector<ElfAddress> possible_entries(const ElfFile& file, ElfAddress address) {
  constexpr uint64_t kLongestFunction = 4096;
  constexpr size_t kMostEntries = 64;
  std::vector<ElfAddress> entries;
  bool follows_gap = true;
  // Decoding that starts within an instruction soon falls into step.
  for (ElfAddress at = address - std::min(address.value(), kLongestFunction); at <= address;) {
    const std::optional<Instruction> next =
        file.is_code(at) ? decode_instruction(file, at) : std::nullopt;
    if (!next) {
      at = at + 1;
      continue;
    }
    const X86Operation operation(file, *next);
    const bool is_padding =
        operation.instruction.mnemonic == ZYDIS_MNEMONIC_NOP || is_trap(operation);
    if (follows_gap && !is_padding) entries.push_back(at);
    follows_gap = is_padding || (next->flow != Flow::kNext && next->flow != Flow::kConditionalJump);
    at = next->end();
  }
  std::ranges::reverse(entries);
  entries.resize(std::min(entries.size(), kMostEntries));
  return entries;
}

/// The instructions from `start` up to `address`, if they are few and none but a call branches.
std::optional<std::vector<Instruction>> straight_code(const ElfFile& file, ElfAddress start,
                                                      ElfAddress address) {
  constexpr uint64_t kLongestStart = 64;
  if (!file.is_code(start) || address - start > kLongestStart) return std::nullopt;
  std::vector<Instruction> code = decode_range(file, {start, address});
  const bool is_straight = std::ranges::all_of(code, [&](const Instruction& one) {
    return one.flow == Flow::kCall ||
           (one.flow == Flow::kNext && !is_trap(X86Operation(file, one)));
  });
  return is_straight ? std::optional(std::move(code)) : std::nullopt;
}

/// The code that both the parent and the new thread run after a clone system call. It ends where
/// the new thread clears the frame pointer, as the ABI asks.
std::optional<ElfRange> clone_fork_before(const ElfFile& file, ElfAddress address) {
  using namespace std::string_view_literals;
  constexpr uint64_t kReach = 40;
  constexpr uint64_t kLongestSetUp = 64;
  constexpr size_t kLongestTest = 16;
  for (ElfAddress after = address; address - after < kReach; after = after - 1) {
    if (!file.code_at(after - 2).starts_with("\x0f\x05"sv)) continue;
    const size_t clearing = file.code_at(after).substr(0, kLongestTest).find("\x31\xed"sv);
    uint64_t length = kLongestSetUp;
    while (length > 0 && !file.is_code(after - length)) --length;
    const std::string_view set_up = file.code_at(after - length).substr(0, length);
    // These load the number of clone or of clone3.
    const bool clones = contains(set_up, "\xb0\x38"sv) || contains(set_up, "\xb8\x38\0\0\0"sv) ||
                        contains(set_up, "\xb8\xb3\x01\0\0"sv);
    if (clones && clearing != std::string_view::npos) return ElfRange{after, after + clearing};
  }
  return std::nullopt;
}

std::optional<UnwindRule> rule_of_frame(Binary& binary, ElfAddress address, bool is_return) {
  const ElfFile& file = binary.file();
  const std::span<const Symbol> names = binary.symbols().at(is_return ? address - 1 : address);
  // A function's cold piece is entered with its frame set up.
  const bool has_entry = !names.empty() && names[0].is_sized && !contains(names[0].name, ".cold");
  if (has_entry) {
    if (auto rule = by_running_from(file, names[0].range.begin, true, address, is_return))
      return rule;
  }
  if (auto rule = by_running_to_return(file, address, is_return); rule || has_entry) return rule;
  for (const ElfAddress entry : possible_entries(file, address)) {
    if (auto rule = by_running_from(file, entry, false, address, is_return)) return rule;
  }
  return std::nullopt;
}

}  // namespace

bool is_first_x86_code(const ElfFile& file, ElfAddress address) {
  if (const auto code = straight_code(file, file.entry_point(), address)) {
    // The entry point's call does not return, and another function follows it.
    const auto call = std::ranges::find(*code, Flow::kCall, &Instruction::flow);
    if (call == code->end() || address < call->end()) return true;
  }
  const std::optional<ElfRange> fork = clone_fork_before(file, address);
  return fork && straight_code(file, fork->end, address);
}

std::optional<UnwindRule> infer_x86_rule(Binary& binary, ElfAddress address, bool is_return) {
  const ElfFile& file = binary.file();
  if (!ModuleCode::can_read(file)) return std::nullopt;
  if (is_first_x86_code(file, is_return ? address - 1 : address))
    return UnwindRule{.outermost = true};
  std::optional<UnwindRule> rule = rule_of_frame(binary, address, is_return);
  if (rule) {
    rule->is_inferred = true;
    const std::optional<ElfRange> fork = clone_fork_before(file, address);
    rule->follows_clone = fork && fork->contains(address);
  }
  return rule;
}

}  // namespace inlinegrind
