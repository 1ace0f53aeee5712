// What a sample holds of a thread, its registers and the top of its stack, and the evaluation of
// DWARF expressions over them.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include "base/containers/prefetch.h"
#include "binary/dwarf/unwind_table.h"

namespace inlinegrind {

/// A thread's registers, by their DWARF numbers.
class Registers {
 public:
  bool has(uint64_t number) const { return number < kRegisterCount && (known_ >> number & 1) != 0; }
  uint64_t operator[](uint64_t number) const { return values_[number]; }
  void set(uint8_t number, uint64_t value) {
    values_[number] = value;
    known_ |= uint64_t{1} << number;
  }
  void forget(uint8_t number) { known_ &= ~(uint64_t{1} << number); }

 private:
  std::array<uint64_t, kRegisterCount> values_{};
  uint64_t known_ = 0;
};

/// The top of a stack as the kernel copied it, read in place.
struct StackCopy {
  uint64_t address = 0;
  std::string_view bytes;
  uint8_t word_size = 0;

  std::optional<uint64_t> word_at(uint64_t at) const {
    return word_size == sizeof(uint64_t) ? read<uint64_t>(at) : read<uint32_t>(at);
  }

  template <class Word>
  std::optional<uint64_t> read(uint64_t at) const {
    Word word = 0;
    if (bytes.size() < sizeof word || at - address > bytes.size() - sizeof word)
      return std::nullopt;
    std::memcpy(&word, bytes.data() + (at - address), sizeof word);
    return word;
  }

  void prefetch(uint64_t at) const {
    if (at - address < bytes.size()) prefetch_memory(bytes.data() + (at - address));
  }
};

/// Evaluates the operations that compilers and C libraries put into call-frame information.
/// Empty if it needs another, or a value that the sample lacks.
std::optional<uint64_t> evaluate(const CfiExpression& expression, uint64_t cfa,
                                 const Registers& registers, const StackCopy& stack);

}  // namespace inlinegrind
