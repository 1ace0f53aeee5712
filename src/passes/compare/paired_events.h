#pragma once

#include <set>
#include <string>

#include "base/diagnostics.h"
#include "model/profile.h"

namespace inlinegrind {

/// Gives every event a column on both sides, and makes one that both have the default. With
/// `prefers_speed`, that is a measure of time or instructions if there is one. Throws Error if the
/// sides have no event in common.
void pair_events(Profile& profile, bool prefers_speed, Diagnostics& diagnostics);

/// Takes the samples that fell in the kernel out of these events. The profile has to have stacks.
void drop_kernel_cost(Profile& profile, const std::set<std::string>& events);

}  // namespace inlinegrind
