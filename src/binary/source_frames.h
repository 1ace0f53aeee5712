#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <deque>
#include <string>

#include "base/address.h"

namespace inlinegrind {

/// How much of a function's identity its name holds.
enum class NameQuality : uint8_t {
  /// No symbol says more.
  kWhole,
  /// Put together from DWARF's scopes, for want of a mangled name.
  kFromScopes,
  /// Likewise, but some scopes or template arguments are known to be missing.
  kIncomplete,
  /// All that a build with line tables only records: no scope, and no place of declaration.
  kBare,
};

struct SourceFunction {
  /// Demangled and qualified.
  std::string name;
  std::string linkage_name;
  const std::string* file = nullptr;
  uint32_t line = 0;
  NameQuality quality = NameQuality::kWhole;
  /// The compiler moved this code out of the function of that name, which calls it.
  bool is_split_off = false;
  /// Where a bare name's entry and its unit are, which is all that tells it from its namesakes.
  uint64_t entry = 0;
  uint64_t unit = 0;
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
  /// One of the frames has a bare name that may stand for several functions.
  bool has_namesakes = false;
  /// How many more frames debug information lists, which are parts of those in `frames`.
  uint32_t joined_frames = 0;
};

/// Keeps what one thread's resolutions point to.
using FunctionArena = std::deque<SourceFunction>;

}  // namespace inlinegrind
