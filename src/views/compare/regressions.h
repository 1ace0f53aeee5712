#pragma once

#include <vector>

#include "views/compare/noise.h"

namespace inlinegrind {

/// A cost that grew by more than a limit, and by more than noise.
struct Regression {
  FunctionId function;
  /// Whether it is the cost with that of the callees, none of which accounts for it.
  bool is_inclusive = false;
  Cost before = 0;
  Cost growth = 0;
  /// The caller under which most of the growth lies, where that says something: the function has
  /// others too, or was inlined. Else null.
  FunctionId under;
};

/// The functions to blame for growth of more than `limit`, the worst first. Cost that only moved
/// blames nobody, and a caller is blamed only for what is left when its blamed callees are taken
/// out.
std::vector<Regression> find_regressions(const Profile& profile, const Measure& measure,
                                         const Noise& noise, double limit);

}  // namespace inlinegrind
