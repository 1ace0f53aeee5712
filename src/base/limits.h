// Bounds on input, far above real use. docs/inputs.md states them for users.
#pragma once

#include <cstddef>

namespace inlinegrind {

/// Chooses the size of a buffer or a cache. A fuzzer's inputs are a few kilobytes, so they reach
/// the edges only of a small buffer, and clearing a large one would take most of each run.
template <class Size>
constexpr Size unless_fuzzing([[maybe_unused]] Size usual, [[maybe_unused]] Size small) {
#ifdef INLINEGRIND_FUZZING
  return small;
#else
  return usual;
#endif
}

constexpr size_t kMaxLineBytes = size_t{16} << 20;
constexpr size_t kMaxStackDepth = 100'000;
constexpr size_t kMaxInlineDepth = 1'000;
constexpr size_t kMaxEvents = 2'000;
/// In one stored file.
constexpr size_t kMaxRuns = 10'000;

}  // namespace inlinegrind
