#pragma once

#include <set>

#include "model/profile.h"

namespace inlinegrind {

/// What the samples and arcs of one side of a comparison use.
struct Usage {
  Usage(const Profile& profile, Side side);

  IdVector<LocationId, bool> locations;
  IdVector<FunctionId, bool> functions;
  std::set<ModuleId> modules;
  std::set<StringId> threads;
  /// The functions that call others, and that nothing calls.
  std::set<FunctionId> roots;
};

/// For each function, the function that it is compared as, or null if that is itself. Where a
/// family (see namesakes.cpp) can be compared only as a whole, this adds a function for it.
IdVector<FunctionId, FunctionId> find_namesakes(Profile& profile, const Usage& baseline,
                                                const Usage& current);

}  // namespace inlinegrind
