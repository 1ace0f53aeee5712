#pragma once

#include "base/diagnostics.h"
#include "model/profile.h"
#include "passes/stand_ins.h"

namespace inlinegrind {

/// Copies the arcs' call counts to Profile::counted_calls. Call it before the arcs are cleared.
void keep_call_counts(Profile& profile);

/// Converts costs into numbers of calls. A stack that was estimated from a call graph gets the same
/// share of a call's count in Profile::counted_calls as it has of that call's cost.
class CallRates {
 public:
  explicit CallRates(const Profile& profile);

  /// The number of calls from `site` to `inside` that `cost`, of the default event, stands for.
  double calls(LocationId site, LocationId inside, Cost cost) const;
  /// How often each stack's last call was made. Empty if the profile has no counted calls.
  IdVector<StackId, double> calls_by_stack() const;

 private:
  const Profile& profile_;
  IdVector<StackId, Cost> inclusive_;
  absl::flat_hash_map<CountedCall, Cost> costs_;
};

/// Replaces arcs by stacks, sharing each function's cost among its callers as its arcs suggest.
/// Self costs stay exact. The number of stacks is bounded: paths that would carry less than a
/// ten-thousandth of the total give their cost to the heavier ones.
void estimate_stacks(Profile& profile, Diagnostics& diagnostics);

}  // namespace inlinegrind
