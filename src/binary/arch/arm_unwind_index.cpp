// The instructions move a virtual stack pointer from the bottom of the frame to its top, and pop
// registers on the way. Each undoes one instruction of the prologue, the last first, much as the
// epilogue does. So leaving out the first few gives the frame at a stage of either.
#include "binary/arch/arm_unwind_index.h"

#include <bit>

namespace inlinegrind {
namespace {

constexpr size_t kIndexEntrySize = 8;
constexpr uint32_t kCannotUnwind = 1;
/// The word holds instructions, as opposed to an address.
constexpr uint32_t kCompactBit = 1U << 31;
constexpr uint8_t kFinish = 0xb0;

/// A word that holds an address in 31 bits, relative to its own.
ElfAddress relative_address(ElfAddress at, uint32_t word) {
  const auto distance = static_cast<uint32_t>(static_cast<int32_t>(word << 1) >> 1);
  return ElfAddress(static_cast<uint32_t>(at.value()) + distance);
}

/// The lowest `count` bytes of `word`, the highest of them first.
std::string low_bytes(uint32_t word, int count) {
  std::string bytes;
  while (count-- > 0) bytes += static_cast<char>(word >> 8 * count);
  return bytes;
}

/// `words` starts with the entry's first word, which names its personality routine.
std::optional<std::string> instructions_in(ByteCursor words) {
  uint32_t word = words.u32();
  const uint32_t routine = word >> 24;
  if (routine == 0x80) return low_bytes(word, 3);
  if (routine > 0x82) return std::nullopt;
  // The routines of GCC and LLVM are named by address, and find their instructions after it.
  const int in_first_word = (word & kCompactBit) != 0 ? 2 : 3;
  if ((word & kCompactBit) == 0) word = words.u32();
  std::string instructions = low_bytes(word, in_first_word);
  for (uint32_t more = word >> 8 * in_first_word & 0xff; more > 0; --more)
    instructions += low_bytes(words.u32(), 4);
  return instructions;
}

/// What one instruction does. Only one of the three is set.
struct ArmFrameStep {
  int64_t bytes_skipped = 0;
  /// A bit for each core register.
  uint32_t popped = 0;
  /// The register that the virtual stack pointer is set to.
  std::optional<uint8_t> base;
};

/// Empty if it refuses to unwind, or is spare or reserved. The registers of coprocessors play no
/// part in unwinding, and are skipped.
std::optional<ArmFrameStep> take_frame_step(ByteCursor& in) {
  const auto skip = [](int64_t bytes) { return std::optional(ArmFrameStep{bytes}); };
  const auto pop = [](uint32_t mask) {
    return mask != 0 ? std::optional(ArmFrameStep{.popped = mask}) : std::nullopt;
  };
  const auto take_low_mask = [&] {
    const uint32_t mask = in.u8();
    return mask <= 0xf ? mask : 0;
  };
  const uint8_t code = in.u8();
  const int count = (code & 7) + 1;
  if (code < 0x40) return skip(4 * code + 4);
  if (code < 0x80) return skip(-4 * (code & 0x3f) - 4);
  if (code < 0x90) return pop((code & 0xfU) << 12 | uint32_t{in.u8()} << 4);
  if (code == 0x9d || code == 0x9f) return std::nullopt;
  if (code < 0xa0) return ArmFrameStep{.base = static_cast<uint8_t>(code & 0xf)};
  if (code < 0xb0) return pop(((1U << count) - 1) << 4 | (code & 8U) << 11);
  if (code == 0xb1) return pop(take_low_mask());
  if (code == 0xb2) {
    constexpr uint64_t kMostWords = 1 << 24;
    const uint64_t words = in.uleb();
    return words < kMostWords ? skip(0x204 + 4 * static_cast<int64_t>(words)) : std::nullopt;
  }
  if (code == 0xb3) return skip(8 * (in.u8() & 0xf) + 12);
  if (code < 0xb8) return std::nullopt;
  if (code < 0xc0) return skip(8 * count + 4);
  if (code == 0xc7) {
    const uint32_t mask = take_low_mask();
    return mask != 0 ? skip(4 * std::popcount(mask)) : std::nullopt;
  }
  if (code == 0xc6 || code == 0xc8 || code == 0xc9) return skip(8 * (in.u8() & 0xf) + 8);
  if (code < 0xc6 || (code & 0xf8) == 0xd0) return skip(8 * count);
  return std::nullopt;
}

std::optional<UnwindRule> rule_of_steps(std::span<const ArmFrameStep> steps) {
  constexpr RegisterNames kNames = kArmRegisters;
  UnwindRule rule{.cfa_register = kNames.stack_pointer, .is_inferred = true};
  // Where each register was popped from, counted from the rule's register.
  std::array<std::optional<int64_t>, 16> places;
  bool has_popped = false;
  for (const ArmFrameStep& step : steps) {
    // What follows would count from a word of the stack.
    if (places[kNames.stack_pointer] || (step.base && has_popped)) return std::nullopt;
    if (step.base) {
      rule.cfa_register = *step.base;
      rule.cfa_offset = 0;
    }
    rule.cfa_offset += step.bytes_skipped;
    for (uint32_t left = step.popped; left != 0; left &= left - 1, rule.cfa_offset += 4)
      places.at(static_cast<size_t>(std::countr_zero(left))) = rule.cfa_offset;
    has_popped = has_popped || step.popped != 0;
  }
  if (places[kNames.program_counter]) {
    // With the stack pointer too it is a signal frame, and those are known by their code.
    if (places[kNames.stack_pointer]) return std::nullopt;
    places[kNames.return_address] = places[kNames.program_counter];
  }
  rule.return_in_register = !places[kNames.return_address];
  for (uint8_t number = 0; number < kNames.program_counter; ++number) {
    const std::optional<int64_t> place = places.at(number);
    if (place) rule.add_slot(number, static_cast<int32_t>(*place - rule.cfa_offset));
  }
  return rule;
}

}  // namespace

std::optional<std::string> ArmUnwindIndex::instructions_at(ElfAddress address) const {
  size_t after = 0;
  for (size_t end = index.size() / kIndexEntrySize; after < end;) {
    const size_t middle = after + (end - after) / 2;
    const size_t at = middle * kIndexEntrySize;
    // Some linkers leave the Thumb bit in a function's address.
    const ElfAddress start = relative_address(index_at + at, ByteCursor(index.substr(at)).u32());
    if (start - start.value() % 2 <= address) {
      after = middle + 1;
    } else {
      end = middle;
    }
  }
  if (after == 0) return std::nullopt;
  const size_t at = after * kIndexEntrySize - 4;
  const uint32_t word = ByteCursor(index.substr(at)).u32();
  if (word == kCannotUnwind) return std::nullopt;
  try {
    if ((word & kCompactBit) != 0) return instructions_in(ByteCursor(index.substr(at, 4)));
    ByteCursor words(table);
    words.skip(relative_address(index_at + at, word) - table_at);
    return instructions_in(words);
  } catch (const Error&) {
    return std::nullopt;  // The stacks that need it are counted as cut off.
  }
}

std::optional<UnwindRule> arm_unwind_rule(std::string_view instructions, bool at_call) {
  // No compiler needs as many, and each costs a walk of the stack.
  constexpr size_t kMostSteps = 16;
  std::vector<ArmFrameStep> steps;
  try {
    for (ByteCursor in(instructions); !in.empty() && ByteCursor(in).u8() != kFinish;) {
      const std::optional<ArmFrameStep> step = take_frame_step(in);
      if (!step || steps.size() == kMostSteps) return std::nullopt;
      steps.push_back(*step);
    }
  } catch (const Error&) {
    return std::nullopt;
  }
  std::optional<UnwindRule> rule = rule_of_steps(steps);
  if (!rule || at_call) return rule;
  for (size_t undone = 0; undone <= steps.size(); ++undone) {
    if (auto stage = rule_of_steps(std::span(steps).subspan(undone)))
      rule->stages.push_back(std::move(*stage));
  }
  return rule;
}

}  // namespace inlinegrind
