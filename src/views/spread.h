// How evenly each function's cost falls on threads, processes or inputs.
#pragma once

#include "views/groups.h"

namespace inlinegrind {

/// One function's costs across the groups, those that lack it included.
struct Spread {
  FunctionId function;
  Cost least = 0;
  Cost mean = 0;
  Cost greatest = 0;
  /// The index of the first group that has `greatest`.
  size_t greatest_in = 0;

  /// What the costliest group would save if the work were shared evenly.
  Cost excess() const { return greatest - mean; }
};

/// Both are sorted by falling excess.
std::vector<Spread> self_spreads(const Profile& profile, const Measure& measure,
                                 std::span<const Group> groups);
std::vector<Spread> inclusive_spreads(const Profile& profile, const Measure& measure,
                                      std::span<const Group> groups);

/// The function with a group's greatest self cost, and a mark such as [blocked] only for want of
/// any other. Null if its samples have no stacks.
FunctionId hottest_in(const Profile& profile, const Measure& measure, const Group& group);

}  // namespace inlinegrind
