#include "replay/unwind/thread_state.h"

#include <absl/container/inlined_vector.h>

namespace inlinegrind {
namespace {

// DWARF's operation codes, named here to keep elfutils' headers inside the binary layer.
enum : uint8_t {
  kDereference = 0x06,
  kFirstConstant = 0x08,
  kLastConstant = 0x11,
  kDuplicate = 0x12,
  kDrop = 0x13,
  kAnd = 0x1a,
  kMinus = 0x1c,
  kTimes = 0x1e,
  kOr = 0x21,
  kPlus = 0x22,
  kPlusConstant = 0x23,
  kShiftLeft = 0x24,
  kShiftRight = 0x25,
  kGreaterOrEqual = 0x2a,
  kLiteral0 = 0x30,
  kLiteral31 = 0x4f,
  kRegister0 = 0x70,
  kRegister31 = 0x8f,
  kAnyRegister = 0x92,
};

std::optional<uint64_t> combine(uint8_t code, uint64_t left, uint64_t right) {
  switch (code) {
    case kAnd:
      return left & right;
    case kMinus:
      return left - right;
    case kTimes:
      return left * right;
    case kOr:
      return left | right;
    case kPlus:
      return left + right;
    case kShiftLeft:
      return left << (right & 63);
    case kShiftRight:
      return left >> (right & 63);
    case kGreaterOrEqual:
      return static_cast<int64_t>(left) >= static_cast<int64_t>(right) ? 1 : 0;
    default:
      return std::nullopt;
  }
}

}  // namespace

std::optional<uint64_t> evaluate(const CfiExpression& expression, uint64_t cfa,
                                 const Registers& registers, const StackCopy& stack) {
  absl::InlinedVector<uint64_t, 8> values = {cfa};
  const auto pop = [&] {
    const uint64_t top = values.back();
    values.pop_back();
    return top;
  };
  const auto register_plus = [&](uint64_t number, uint64_t offset) {
    return registers.has(number) ? std::optional(registers[number] + offset) : std::nullopt;
  };
  for (const auto& [code, first, second] : expression) {
    std::optional<uint64_t> result;
    if (code >= kLiteral0 && code <= kLiteral31) {
      result = code - kLiteral0;
    } else if (code >= kFirstConstant && code <= kLastConstant) {
      result = first;
    } else if (code >= kRegister0 && code <= kRegister31) {
      result = register_plus(code - kRegister0, first);
    } else if (code == kAnyRegister) {
      result = register_plus(first, second);
    } else if (code == kDereference) {
      result = stack.word_at(pop());
    } else if (code == kPlusConstant) {
      result = pop() + first;
    } else if (code == kDuplicate) {
      result = values.back();
    } else if (values.size() >= 2) {
      const uint64_t right = pop();
      result = code == kDrop ? pop() : combine(code, pop(), right);
    }
    if (!result) return std::nullopt;
    values.push_back(*result);
  }
  return values.back();
}

}  // namespace inlinegrind
