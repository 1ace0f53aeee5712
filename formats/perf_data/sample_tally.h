#pragma once

#include <atomic>
#include <cstdint>

#include "base/byte_source.h"

namespace inlinegrind {

/// Counts a recording's samples as its bytes pass, for another thread to show.
struct SampleTally {
  std::atomic<uint64_t> taken = 0;
  std::atomic<uint64_t> lost = 0;

  /// Reads what this machine's perf writes to a pipe, to its end.
  void count(ByteSource& pipe);
};

}  // namespace inlinegrind
