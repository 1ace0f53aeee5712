// Finds the functions to blame when a comparison shows growth.
#pragma once

#include <vector>

#include "views/compare/noise.h"

namespace inlinegrind {

/// A cost that grew by more than a limit, and by more than noise.
struct Regression {
  FunctionId function;
  /// The inclusive cost grew, and no single callee accounts for that.
  bool is_inclusive = false;
  Cost before = 0;
  Cost growth = 0;
  /// The caller under which most of the growth lies. It is null unless it tells the reader
  /// something, because the function has other callers too or was inlined.
  FunctionId under;
};

/// The functions to blame for growth of more than `limit`, the worst first. Cost that only moved is
/// not growth. A caller is blamed only for what is left when its blamed callees are taken out.
std::vector<Regression> find_regressions(const Profile& profile, const Measure& measure,
                                         const Noise& noise, double limit);

}  // namespace inlinegrind
