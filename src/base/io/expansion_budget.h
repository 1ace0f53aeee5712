#pragma once

#include <cstdint>
#include <string>

#include "base/io/input.h"

namespace inlinegrind {

/// Compression and shared tables let a small file expand to a huge profile. A reader that holds its
/// whole input charges this budget before it allocates, so that such a file is refused early.
/// docs/inputs.md states the limit and the rates.
class ExpansionBudget {
 public:
  /// All that is left of the input, decompressed. The limit grows with its stored size.
  std::string read_all(Input& input);

  /// For a reader that streams: raises the limit to what the input's stored size allows.
  void grow_with(const Input& input);

  // Each throws Error past the limit.
  void add_bytes(uint64_t count) {
    check_room(count);
    spent_ += count;
  }
  /// Rows of a table, and XML elements and attributes.
  void add_entries(uint64_t count) { add_bytes(count * kEntryBytes); }
  /// Frames of a sample, inlined ones included. `fresh` of them extend the tree of stacks.
  void add_frames(uint64_t count, uint64_t fresh) {
    add_bytes(count * kFrameBytes + fresh * kFreshFrameBytes);
  }
  /// Checks without charging, for memory that a writer may need for a moment.
  void check_room(uint64_t bytes) const {
    if (bytes > limit_ - spent_) refuse();
  }

 private:
  static constexpr uint64_t kLeastLimit = uint64_t{1} << 30;
  static constexpr uint64_t kMostGrowth = 256;
  static constexpr uint64_t kEntryBytes = 128;
  static constexpr uint64_t kFrameBytes = 4;
  static constexpr uint64_t kFreshFrameBytes = 64;

  [[noreturn]] void refuse() const;

  uint64_t limit_ = kLeastLimit;
  uint64_t spent_ = 0;
};

}  // namespace inlinegrind
