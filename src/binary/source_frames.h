// The result of resolving an address: its outer function and the calls inlined there.
#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "base/address.h"

namespace inlinegrind {

/// How much of a function's identity its name holds.
enum class NameQuality : uint8_t {
  /// The name is complete, and no symbol could add to it.
  kWhole,
  /// Put together from DWARF's scopes, for want of a mangled name.
  kFromScopes,
  /// Likewise, but some scopes or template arguments are known to be missing.
  kIncomplete,
  /// A build with line tables only records just the unqualified name, without the place of
  /// declaration.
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
  /// For a bare name, the offsets of its DWARF entry and unit. Nothing else tells it from other
  /// functions of that name.
  uint64_t entry = 0;
  uint64_t unit = 0;
  /// The linkage name or else the plain name, exactly as DWARF has it. A compiler knows the
  /// function by it.
  std::string_view compiled_name;
};

struct SourceFrame {
  const SourceFunction* function = nullptr;
  const std::string* file = nullptr;
  uint32_t line = 0;
  /// Tells apart the blocks of code on one line. It is 0 unless FrameDetail asks for it.
  uint32_t discriminator = 0;
};

enum class FrameDetail : uint8_t { kLines, kDiscriminators };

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
  /// Several functions with identical code share this address (ICF).
  bool is_icf = false;
  /// One of the frames has a bare name that may stand for several functions.
  bool has_namesakes = false;
  /// How many of DWARF's frames were merged into others because they were parts of the same
  /// function.
  uint32_t joined_frames = 0;
};

/// Keeps what one thread's resolutions point to.
using FunctionArena = std::deque<SourceFunction>;

}  // namespace inlinegrind
