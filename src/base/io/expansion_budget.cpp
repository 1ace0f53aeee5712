#include "base/io/expansion_budget.h"

#include <algorithm>

#include "base/error.h"

namespace inlinegrind {

std::string ExpansionBudget::read_all(Input& input) {
  constexpr size_t kBlockBytes = size_t{256} << 10;
  // A growing string, and then a parser's copy, hold each byte up to three times.
  constexpr uint64_t kCopies = 3;
  std::string bytes;
  for (size_t count = kBlockBytes; count == kBlockBytes;) {
    const size_t filled = bytes.size();
    bytes.resize(filled + kBlockBytes);
    count = input.read(bytes.data() + filled, kBlockBytes);
    bytes.resize(filled + count);
    grow_with(input);
    add_bytes(kCopies * count);
  }
  return bytes;
}

void ExpansionBudget::grow_with(const Input& input) {
  // A pipe has no size, but its bytes are counted as they come.
  const uint64_t taken = input.progress() != nullptr ? input.progress()->load() : 0;
  limit_ = std::max(limit_, kMostGrowth * (input.size() != 0 ? input.size() : taken));
}

void ExpansionBudget::refuse() const {
  throw Error("the profile expands to more than the limit of {} MiB", limit_ >> 20);
}

}  // namespace inlinegrind
