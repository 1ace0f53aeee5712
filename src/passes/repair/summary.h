#pragma once

#include "base/diagnostics.h"
#include "model/profile.h"

namespace inlinegrind {

/// Says in one line what this run repaired. Locations must be settled; those before
/// `first_restored` are the input's.
void note_repairs(const Profile& profile, LocationId first_restored, Diagnostics& diagnostics);

}  // namespace inlinegrind
