#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "base/address.h"

namespace inlinegrind {

struct SourceFunction {
  /// Demangled and qualified.
  std::string name;
  std::string linkage_name;
  const std::string* file = nullptr;
  uint32_t line = 0;
  /// The name was put together from DWARF's scopes, for want of a mangled one.
  bool from_scopes = false;
};

struct SourceFrame {
  const SourceFunction* function = nullptr;
  const std::string* file = nullptr;
  uint32_t line = 0;
};

using SourceFrames = absl::InlinedVector<SourceFrame, 3>;

/// What a binary says of one address. Its pointers lead into both the Binary and the Resolver that
/// filled it in, and are valid only while both live.
struct Resolution {
  ElfAddress address;
  /// Outermost first; empty if the address has no name.
  SourceFrames frames;
  /// The start of an instruction at or before the address, if one is known.
  ElfAddress boundary;
  /// The inlined frames come from pseudo probes that only lie near the address.
  bool approximate = false;
  /// Several functions share this code.
  bool folded = false;
};

/// Keeps what one thread's resolutions point to.
using FunctionArena = std::deque<SourceFunction>;

}  // namespace inlinegrind
