#pragma once

#include "model/profile.h"

// A call graph counts its calls, and stacks have no place for that. So when stacks are estimated,
// the counts stay in Profile::counted_calls, and each stack has the same share of them as of the
// cost.
namespace inlinegrind {

/// Copies the counts of the arcs, before those are cleared.
void keep_call_counts(Profile& profile);

/// The number of calls that a cost stands for.
class CallRates {
 public:
  explicit CallRates(const Profile& profile);

  /// `cost` is of the default event, and was spent under a call from `site` that got to `inside`.
  double calls(LocationId site, LocationId inside, Cost cost) const;
  /// How often each stack's last call was made. Empty if the profile has no counted calls.
  IdVector<StackId, double> calls_by_stack() const;

 private:
  const Profile& profile_;
  IdVector<StackId, Cost> inclusive_;
  absl::flat_hash_map<CountedCall, Cost> costs_;
};

}  // namespace inlinegrind
