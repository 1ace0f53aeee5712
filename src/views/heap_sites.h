// Which lines of a program allocated its memory.
#pragma once

#include <vector>

#include "model/profile.h"
#include "passes/filters/own_code.h"

namespace inlinegrind {

/// What one line allocated, by itself or through libraries such as the standard containers.
struct HeapSite {
  struct Caller {
    Frame call;
    Cost cost = 0;
  };

  /// The innermost line in the program's own code, or else the innermost of all. Its function is
  /// null without a stack.
  Frame call;
  Cost cost = 0;
  /// The next lines of own code above it, the largest first.
  std::vector<Caller> callers;
};

/// The largest first.
std::vector<HeapSite> heap_sites(const Profile& profile, EventId event, const OwnCode& own);

}  // namespace inlinegrind
