#include "base/line_reader.h"

#include "base/fuzzing.h"
#include "base/input_limits.h"
#include "base/text.h"

namespace inlinegrind {

std::string_view LineBlocks::next(std::vector<char>& buffer) {
  // Small enough to stay in a core's cache between reading and parsing.
  constexpr size_t kBlockBytes = unless_fuzzing<size_t>(256 << 10, 1 << 10);
  size_t filled = partial_line_.size();
  if (buffer.size() < filled + kBlockBytes) buffer.resize(filled + kBlockBytes);
  partial_line_.copy(buffer.data(), filled);
  partial_line_.clear();
  while (true) {
    const size_t count = input_.read(buffer.data() + filled, kBlockBytes);
    const std::string_view fresh(buffer.data() + filled, count);
    if (filled + std::min(fresh.find('\n'), count) > kMaxLineBytes) {
      throw Error("the line is longer than the limit of {} MiB", kMaxLineBytes >> 20);
    }
    if (std::exchange(is_first_, false) && !contains(fresh, "\n") &&
        contains(fresh.substr(0, count - 1), "\r")) {
      throw Error("the lines end in CR alone; convert them with tr '\\r' '\\n'");
    }
    filled += count;
    if (count < kBlockBytes) return {buffer.data(), filled};
    if (const size_t last = fresh.rfind('\n'); last != std::string_view::npos) {
      partial_line_ = fresh.substr(last + 1);
      return {buffer.data(), filled - partial_line_.size()};
    }
    if (buffer.size() < filled + kBlockBytes) buffer.resize(filled + kBlockBytes);
  }
}

}  // namespace inlinegrind
