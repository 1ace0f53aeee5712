// The fractional parts of weights. Costs are integers, so these are gathered and rounded together:
// the total becomes the nearest integer, and no stack's weight changes by 1 or more.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "base/diagnostics.h"
#include "model/profile.h"

namespace inlinegrind {

class Fractions {
 public:
  /// `fraction` is from 0 to below 1.
  void add(SampleId sample, double fraction) {
    if (fraction != 0) sums_[sample] += fraction;
  }

  /// Adds the rounded fractions to the profile, and says how much that moved, with `remedy` if it
  /// is much. `whole_parts` is the sum of the magnitudes of all else that the input added.
  void round(Profile& profile, EventId event, double whole_parts, const std::string& input,
             Diagnostics& diagnostics, std::string_view remedy) const;

 private:
  std::map<SampleId, double> sums_;
};

}  // namespace inlinegrind
