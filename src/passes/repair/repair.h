#pragma once

#include "base/diagnostics.h"
#include "base/process/worker_pool.h"
#include "model/profile.h"
#include "passes/symbolize/bind.h"

namespace inlinegrind {

/// Notes in one line what this run repaired. Call it after assign_frames(). Locations with ids
/// below `first_restored` came from the input.
void note_repairs(const Profile& profile, LocationId first_restored, Diagnostics& diagnostics);

/// Puts back the functions that left a stack by a tail call or that frame pointers skipped, and
/// binds their locations. Adds [truncated] above frame-pointer chains that broke, and removes it
/// from stacks that do reach their root. No cost moves to another leaf.
void repair_stacks(Profile& profile, Bindings& bindings, BinaryStore& binaries, WorkerPool& pool,
                   Diagnostics& diagnostics);

}  // namespace inlinegrind
