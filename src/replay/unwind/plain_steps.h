// Nearly every frame is plain: it begins at a fixed distance from the stack pointer or the frame
// pointer, and holds the return address and perhaps the caller's frame pointer. A stack of such
// frames can be walked with those two registers alone.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/limits.h"
#include "binary/arch/arch.h"
#include "model/entities.h"
#include "replay/process/address_space.h"
#include "replay/unwind/thread_state.h"

namespace inlinegrind {

enum class StackEnd : uint8_t {
  kComplete,
  /// The callers lie beyond the bytes that perf copied.
  kCopyExhausted,
  /// Neither call-frame information nor a frame pointer leads on.
  kNoRule,
  /// A signal handler ran on a stack of its own, and perf copied only that.
  kOtherStack,
};

/// Each frame but a leaf takes a word of the stack, so this ends any loop.
inline size_t most_frames_in(StackCopy stack) { return stack.bytes.size() / stack.word_size + 2; }

/// What is left of an UnwindRule if its frame is plain.
struct PlainRule {
  enum class Kind : uint8_t { kNotPlain, kOutermost, kFromStackPointer, kFromFramePointer };

  PlainRule() = default;
  PlainRule(const UnwindRule& rule, const RegisterNames& names);

  int32_t cfa_offset = 0;
  /// Offsets from the CFA. `frame_pointer_at` is 0 if the frame pointer is not saved.
  int16_t return_address_at = 0;
  int16_t frame_pointer_at = 0;
  Kind kind = Kind::kNotPlain;
};

/// All that a step needs to know of an address. It fits into half a cache line.
struct alignas(32) PlainStep {
  /// A step with this tag is found for no address.
  static constexpr uint64_t kUncached = ~uint64_t{0};

  RuntimeAddress address;
  uint64_t tag = kUncached;
  LocationId location;
  PlainRule rule;
};

/// Walks plain stacks, and caches the steps by run-time address.
class PlainSteps {
 public:
  /// Calls `visit(step, stack_pointer)` for each frame, leaf first. Before that,
  /// `describe(step, is_return)` completes a step whose address is not in the cache. The result is
  /// empty if the stack has a frame that is not plain, and what was visited is then void.
  template <class Describe, class Visit>
  std::optional<StackEnd> walk(const AddressSpace& space, const Unwinding& unwinding,
                               const Registers& registers, StackCopy stack, Describe describe,
                               Visit visit);

 private:
  static constexpr int kCacheBits = unless_fuzzing(14, 4);

  std::vector<PlainStep> cache_{size_t{1} << kCacheBits};
};

template <class Describe, class Visit>
std::optional<StackEnd> PlainSteps::walk(const AddressSpace& space, const Unwinding& unwinding,
                                         const Registers& registers, StackCopy stack,
                                         Describe describe, Visit visit) {
  using Kind = PlainRule::Kind;
  const RegisterNames& names = unwinding.registers;
  if (!registers.has(names.stack_pointer) || !registers.has(names.frame_pointer))
    return std::nullopt;
  RuntimeAddress address(registers[names.program_counter]);
  uint64_t stack_pointer = stack.address;
  std::optional<uint64_t> frame_pointer = registers[names.frame_pointer];
  bool is_return = false;
  for (size_t left = most_frames_in(stack); left > 0; --left, is_return = true) {
    const uint64_t tag = space.tag(is_return);
    PlainStep& step = cache_[cache_index(address, tag, kCacheBits)];
    if (step.address != address || step.tag != tag) [[unlikely]] {
      PlainStep fresh{address, tag};
      describe(fresh, is_return);
      step = fresh;
    }
    const PlainRule& rule = step.rule;
    if (rule.kind == Kind::kNotPlain) break;
    visit(step, stack_pointer);
    if (rule.kind == Kind::kOutermost) return StackEnd::kComplete;

    const auto base = rule.kind == Kind::kFromFramePointer ? frame_pointer : stack_pointer;
    if (!base || *base + rule.cfa_offset < stack_pointer) break;
    stack_pointer = *base + rule.cfa_offset;
    // The copy is no longer in the processor's cache, and each read depends on the one before.
    stack.prefetch(stack_pointer + 512);
    stack.prefetch(stack_pointer + 576);
    const uint64_t saved_at = stack_pointer + rule.frame_pointer_at;
    if (rule.frame_pointer_at != 0 && saved_at >= stack.address)
      frame_pointer = stack.word_at(saved_at);
    const std::optional<uint64_t> next = stack.word_at(stack_pointer + rule.return_address_at);
    if (!next) return StackEnd::kCopyExhausted;
    if (*next == 0) return StackEnd::kComplete;
    address = RuntimeAddress(*next & unwinding.address_mask);
  }
  return std::nullopt;
}

}  // namespace inlinegrind
