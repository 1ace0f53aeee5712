#pragma once

namespace inlinegrind {

/// Asks for memory that will be read soon. The address need not be valid.
inline void prefetch_memory(const void* address) {
  __builtin_prefetch(address);
  // GCC takes a function that only prefetches to have no effect, and may drop the calls to it.
  __asm__ volatile("");
}

}  // namespace inlinegrind
