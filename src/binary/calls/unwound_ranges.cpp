#include "binary/calls/unwound_ranges.h"

#include <algorithm>
#include <string_view>

namespace inlinegrind {

std::optional<ElfRange> unwound_range_at(const ElfFile& file, ElfAddress address) {
  // Version 1 with 4-byte fields, which is what every linker writes: where .eh_frame is, a count,
  // and sorted pairs of a function and its entry, both relative to this section.
  constexpr std::string_view kEncodings = "\x01\x1b\x03\x3b";
  constexpr size_t kHeaderSize = 12;
  constexpr size_t kPairSize = 8;
  const ElfSection* index = file.section(".eh_frame_hdr");
  const ElfSection* entries = file.section(".eh_frame");
  if (index == nullptr || entries == nullptr || index->bytes.size() < kHeaderSize ||
      !index->bytes.starts_with(kEncodings)) {
    return std::nullopt;
  }
  const auto distance = [&](std::string_view bytes, size_t at) {
    return static_cast<uint64_t>(file.cursor(bytes.substr(at)).i32());
  };
  const auto listed = [&](size_t pair, size_t member) {
    return index->range.begin + distance(index->bytes, kHeaderSize + pair * kPairSize + 4 * member);
  };
  size_t after = 0;
  size_t end = std::min<size_t>(distance(index->bytes, kHeaderSize - 4),
                                (index->bytes.size() - kHeaderSize) / kPairSize);
  while (after < end) {
    const size_t middle = after + (end - after) / 2;
    if (listed(middle, 0) <= address) {
      after = middle + 1;
    } else {
      end = middle;
    }
  }
  if (after == 0) return std::nullopt;

  // An entry holds its length, its common entry, the function's relative address and its size.
  constexpr size_t kStartAt = 8;
  constexpr size_t kSizeAt = 12;
  const ElfAddress begin = listed(after - 1, 0);
  const ElfAddress entry = listed(after - 1, 1);
  const uint64_t at = entry - entries->range.begin;
  if (at > entries->bytes.size() || entries->bytes.size() - at < kSizeAt + 4 ||
      entry + kStartAt + distance(entries->bytes, at + kStartAt) != begin) {
    return std::nullopt;
  }
  const ElfRange range{begin, begin + distance(entries->bytes, at + kSizeAt)};
  return range.contains(address) ? std::optional(range) : std::nullopt;
}

}  // namespace inlinegrind
