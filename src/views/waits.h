// Where threads waited, in a profile of wall-clock time.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/profile.h"

namespace inlinegrind {

/// The waiting of one kind that the threads of one name did at one line.
struct WaitSite {
  /// Null if the input names no threads.
  StringId thread;
  size_t thread_count = 0;
  /// The innermost call in the program's own code, or else the innermost outside the kernel. Its
  /// function is null without a stack.
  Frame call;
  /// The stack's leaf, such as [blocked]. Its kind is FunctionKind::kWait.
  FunctionId reason;
  Cost cost = 0;
};

/// The largest first. `own_directories` are as for find_own_code().
std::vector<WaitSite> wait_sites(const Profile& profile, EventId event,
                                 std::span<const std::string> own_directories);

}  // namespace inlinegrind
