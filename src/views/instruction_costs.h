#pragma once

#include <map>
#include <vector>

#include "model/profile.h"

namespace inlinegrind {

/// What a profile knows of one function's instructions.
struct ListedFunction {
  struct Place {
    LocationId location;
    Cost self = 0;
    /// Spent in the functions that this instruction calls.
    Cost in_callees = 0;
    Cost executions = 0;
    JumpCounts jumps;
  };

  FunctionId function;
  /// With the functions inlined into it, but not those that it calls.
  Cost self = 0;
  Cost own = 0;
  /// By module and shown address; for a profile of lines only, by line.
  std::map<std::tuple<ModuleId, uint64_t, StringId, uint32_t>, Place> places;
};

/// Each function's own cost, without what is inlined into it.
IdVector<FunctionId, Cost> own_costs(const Profile& profile, EventId event);

/// Collects, for each of `functions`, the locations that have it among their frames.
std::vector<ListedFunction> list_functions(const Profile& profile, EventId event,
                                           const std::vector<FunctionId>& functions);

}  // namespace inlinegrind
