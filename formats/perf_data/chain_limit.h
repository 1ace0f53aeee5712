// The kernel ends a call chain at a limit, and leaves no mark. An event may state its limit, but
// perf mostly stores 0, which stands for a sysctl that the recording does not hold and that users
// raise. A chain was then cut if none so far was longer, and its length is a likely setting.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>

namespace inlinegrind {

class ChainLimit {
 public:
  /// `setting` is today's value on the machine that recorded, or 0.
  explicit ChainLimit(size_t setting) : setting_(setting) {}

  /// `stated` is the event's limit, or 0.
  bool is_reached(size_t length, size_t stated) {
    constexpr size_t kDefault = 127;
    if (stated != 0) return length >= stated;
    longest_ = std::max(longest_, length);
    // A power of two or one less, of which old kernels spent up to two on markers.
    constexpr size_t kMostBelowPower = 3;
    const bool is_round = std::bit_ceil(length) - length <= kMostBelowPower;
    return length == longest_ && length != 0 &&
           (length == setting_ || (length >= kDefault && is_round));
  }

  /// Deferred frames are gathered in one page, whatever the event's limit.
  static bool is_reached_by_deferred(size_t length) {
    constexpr size_t kFramesInPage = 510;
    return length >= kFramesInPage;
  }

 private:
  size_t setting_;
  size_t longest_ = 0;
};

}  // namespace inlinegrind
