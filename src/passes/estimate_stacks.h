#pragma once

#include "base/diagnostics.h"
#include "model/profile.h"

namespace inlinegrind {

/// Replaces arcs by stacks, sharing each function's cost among its callers as its arcs suggest.
/// Self costs stay exact. The number of stacks is bounded: paths that would carry less than a
/// ten-thousandth of the total give their cost to the heavier ones.
void estimate_stacks(Profile& profile, Diagnostics& diagnostics);

}  // namespace inlinegrind
