#pragma once

#include <cstdint>
#include <string_view>

#include "base/diagnostics.h"

namespace inlinegrind {

/// How many stacks of a recording were cut off or guessed, by cause.
struct StackTroubles {
  uint64_t copy_exhausted = 0;
  uint64_t without_rule = 0;
  uint64_t on_signal_stack = 0;
  uint64_t chain_full = 0;
  uint64_t never_completed = 0;
  uint64_t unsupported = 0;
  uint64_t guessed = 0;
  uint64_t filtered_branches = 0;
  /// How many bytes of each stack perf was asked to copy.
  uint32_t copy_size = 0;

  /// Says each cause, with its remedy.
  void report(std::string_view recording, Diagnostics& diagnostics) const;
};

}  // namespace inlinegrind
