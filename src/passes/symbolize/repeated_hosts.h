#pragma once

#include "model/profile.h"

namespace inlinegrind {

/// How a location that a binary has resolved was printed. `lines` is 0 for any other location.
struct PrintedAs {
  FileOffset address;
  uint32_t lines = 0;
  /// perf prints these too; see Resolution.
  uint32_t joined_frames = 0;
};

/// `perf script --inline` prints an inlined function that has no linkage name as a copy of its
/// host's line, which looks like recursion. Where an address always has as many lines as the binary
/// has frames there, this makes those lines one location again.
void merge_repeated_hosts(Profile& profile, const IdVector<LocationId, PrintedAs>& printed);

}  // namespace inlinegrind
