#pragma once

#include "base/diagnostics.h"
#include "base/process/worker_pool.h"
#include "model/profile.h"
#include "passes/symbolize/bind.h"

namespace inlinegrind {

/// Says in one line what this run repaired. Locations must be settled; those before
/// `first_restored` are the input's.
void note_repairs(const Profile& profile, LocationId first_restored, Diagnostics& diagnostics);

/// Puts back the functions that left a stack by a tail call or that frame pointers skipped, and
/// binds their locations. Marks the chains of frame pointers that broke as cut off, and takes that
/// mark from stacks that reach their root. No cost moves to another leaf.
void repair_stacks(Profile& profile, Bindings& bindings, BinaryStore& binaries, WorkerPool& pool,
                   Diagnostics& diagnostics);

}  // namespace inlinegrind
