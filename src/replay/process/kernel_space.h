// Tells the kernel's addresses from a process's, where a recording does not say whose they are.
#pragma once

#include "replay/process/address_space.h"

namespace inlinegrind {

/// A 64-bit kernel has the upper half of all addresses. Where a 32-bit one begins depends on how it
/// was built, and only its mappings tell. One that starts at 0 was hidden from the recorder.
inline bool is_kernel_address(const AddressSpace& kernel, RuntimeAddress address) {
  if (address.value() >> 63 != 0) return true;
  const Mapping* mapping = kernel.find(address);
  return mapping != nullptr && mapping->placement.start != RuntimeAddress(0);
}

}  // namespace inlinegrind
