#pragma once

#include <map>
#include <string>

#include "base/diagnostics.h"
#include "model/profile.h"

namespace inlinegrind {

/// The parts of weights that are below 1. Costs are whole, so these are gathered and rounded
/// together: the total becomes the nearest whole number, and no stack moves by 1 or more.
class Fractions {
 public:
  /// `fraction` is from 0 to below 1.
  void add(SampleId sample, double fraction) {
    if (fraction != 0) sums_[sample] += fraction;
  }

  /// Adds the rounded fractions to the profile, and says how much that moved. `whole_parts` is the
  /// sum of the magnitudes of all else that the input added.
  void round(Profile& profile, EventId event, double whole_parts, const std::string& input,
             Diagnostics& diagnostics) const;

 private:
  std::map<SampleId, double> sums_;
};

}  // namespace inlinegrind
