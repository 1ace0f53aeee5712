#pragma once

#include <string>

#include "model/cost_table.h"
#include "model/metadata.h"

namespace inlinegrind {

/// What makes a run's costs smaller than the program's true ones. It travels in a profile's
/// comments, so that a comparison knows it of a stored run too.
struct RunOutcome {
  /// The samples that the recorder lost, and those together with the ones that it kept.
  Cost lost_samples = 0;
  Cost all_samples = 0;
  /// How the program failed, as in "ended with status 1". Empty if it did not, or if that is
  /// unknown.
  std::string failure;

  /// From 0 to just under 1.
  double lost_share() const;
  /// Makes this the outcome of both runs merged.
  void include(const RunOutcome& other);

  /// Removes the comments that tell of an outcome, and returns what they said.
  static RunOutcome take_from(Metadata& metadata);
  /// Adds this to whatever outcome the comments already tell of.
  void add_to(Metadata& metadata) const;
};

}  // namespace inlinegrind
