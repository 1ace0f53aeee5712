#pragma once

// A viewer cannot give exact inclusive costs in a call graph with cycles. So our callgrind output
// breaks a recursive call with two extra nodes, called stand-ins; docs/outputs.md shows how. This
// file names them, and reads them back. Stored files hold these spellings.

#include <optional>
#include <string>

#include "model/profile.h"
#include "names/names.h"

namespace inlinegrind {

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
  /// The name of the function at the other end of the call.
  std::string_view other;
};

std::string name_of(const StandIn& stand_in, NameStyle style);
std::optional<StandIn> parse_stand_in(std::string_view name);

/// In a call graph that we wrote and have read back, gives the calls of stand-ins to the functions
/// that they stand for. Returns whether the graph has stand-ins of either kind.
bool rejoin_stand_ins(Profile& profile);

}  // namespace inlinegrind
