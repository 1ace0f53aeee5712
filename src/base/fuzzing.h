#pragma once

namespace inlinegrind {

/// For the size of a buffer or a cache. A fuzzer's inputs are a few kilobytes: only in a small one
/// do they meet its edges, and clearing a large one would take most of each run.
template <class Size>
constexpr Size unless_fuzzing([[maybe_unused]] Size usual, [[maybe_unused]] Size small) {
#ifdef INLINEGRIND_FUZZING
  return small;
#else
  return usual;
#endif
}

}  // namespace inlinegrind
