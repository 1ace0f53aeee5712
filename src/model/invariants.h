#pragma once

#include <vector>

#include "model/profile.h"

namespace inlinegrind {

/// Checks a profile between passes. At all times:
///
/// - every id refers to something, and a caller's stack id is below its callees';
/// - a frame is inlined only into an earlier one, so chains of frames end;
/// - each event's total is the sum of its samples;
/// - a timeline is in time order, and if it has all of an event it has each sample's share of it;
/// - a call graph's samples have depth one, and only a call graph has arcs.
///
/// A broken invariant is a fault of the program, and throws std::logic_error.
class InvariantCheck {
 public:
  /// What a pass may do to the totals.
  enum class Totals : uint8_t { kConserved, kMayChange };

  /// From now on, every location has a frame.
  void expect_named() { named_ = true; }
  /// From now on, the profile is all stacks or all call graph.
  void expect_one_shape() { one_shape_ = true; }

  void after_pass(const Profile& profile, Totals totals);

 private:
  bool named_ = false;
  bool one_shape_ = false;
  std::vector<Cost> last_totals_;
};

}  // namespace inlinegrind
