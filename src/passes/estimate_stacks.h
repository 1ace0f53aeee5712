#pragma once

#include <optional>
#include <string>
#include <string_view>
#include "base/diagnostics.h"
#include "model/profile.h"
#include "names/names.h"

namespace inlinegrind {

// A call graph counts its calls, and stacks have no place for that. So when stacks are estimated,
// the counts stay in Profile::counted_calls, and each stack has the same share of them as of the
// cost.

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

// The names of the nodes that a graph of sampled stacks has beside its functions, and the way back
// from them. Stored files hold these spellings. docs/outputs.md has the encoding of recursion.

/// The root of samples that have no thread.
constexpr std::string_view kAllThreadsName = "[all]";

enum class StandInKind : uint8_t {
  /// The leaf "f'2 (from g)", or among readable names "[again] f (from g)".
  kCalled,
  /// The root "g'2 (calling f)", or "[again] g (calling f)".
  kCalling,
};

struct StandIn {
  StandInKind kind;
  /// The name of the function that it stands for.
  std::string_view original;
  /// That of the function at the other end of the call.
  std::string_view other;
};

std::string name_of(const StandIn& stand_in, NameStyle style);
std::optional<StandIn> parse_stand_in(std::string_view name);

/// In a call graph that was read back, gives the calls of stand-ins to the functions that they
/// stand for. Returns whether the graph has stand-ins of either kind.
bool rejoin_stand_ins(Profile& profile);

/// Replaces arcs by stacks, sharing each function's cost among its callers as its arcs suggest.
/// Self costs stay exact. The number of stacks is bounded: paths that would carry less than a
/// ten-thousandth of the total give their cost to the heavier ones.
void estimate_stacks(Profile& profile, Diagnostics& diagnostics);

}  // namespace inlinegrind
