#pragma once

#include "base/diagnostics.h"
#include "model/profile.h"

namespace inlinegrind {

/// Whether any sample comes from a call graph, and whether any does not.
bool has_stackless_samples(const Profile& profile);
bool has_stacked_samples(const Profile& profile);

/// Replaces arcs by stacks, sharing each function's cost among its callers as its arcs suggest.
/// Self costs stay exact. The number of stacks is bounded: paths that would carry less than a
/// ten-thousandth of the total give their cost to the heavier ones.
void estimate_stacks(Profile& profile, Diagnostics& diagnostics);

}  // namespace inlinegrind
