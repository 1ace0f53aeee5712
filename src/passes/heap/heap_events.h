// What has to be settled about the events of heap profiles once all inputs are read.
#pragma once

#include "base/diagnostics.h"
#include "model/profile.h"

namespace inlinegrind {

/// Fills HeapDetail::sample_weights. It needs both the bytes and the blocks of each stack, so it
/// runs before the user's choice of an event drops one of them.
void weigh_heap_samples(Profile& profile);

/// Says, to the user and in the outputs, that the heaps of this many inputs were added up. Their
/// peaks fell at different moments, and snapshots of one run count the same blocks again.
void note_summed_heaps(Profile& profile, size_t inputs, Diagnostics& diagnostics);

}  // namespace inlinegrind
