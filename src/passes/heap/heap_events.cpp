// A sampled block that stands for n blocks adds n (n - 1) to the variance of the count of blocks,
// which is n - 1 for each block that it stands for. For bytes, that is times the block's size. So
// large blocks, which are hardly ever missed, have next to no noise.
#include "passes/heap/heap_events.h"

#include <algorithm>
#include <cmath>

namespace inlinegrind {
namespace {

void weigh_heap_pair(Profile& profile, HeapEvent space, HeapEvent objects, Side side, Cost rate) {
  const EventId bytes_column = profile.events().find(name_of(space), side);
  const EventId blocks_column = profile.events().find(name_of(objects), side);
  if (!bytes_column || !blocks_column || !profile.has_costs(bytes_column) ||
      !profile.has_costs(blocks_column)) {
    return;
  }
  double of_bytes = 0;
  double of_blocks = 0;
  for (const SampleId sample : profile.samples().ids()) {
    const auto bytes = static_cast<double>(std::abs(profile.cost(sample, bytes_column)));
    const auto blocks = static_cast<double>(std::abs(profile.cost(sample, blocks_column)));
    if (blocks == 0) continue;
    const double missed = blocks_per_sample(bytes / blocks, rate) - 1;
    of_bytes += bytes * (bytes / blocks) * missed;
    of_blocks += blocks * missed;
  }
  const auto keep_larger = [&](HeapEvent event, double variance, EventId column) {
    double& weight = profile.heap.sample_weights[event];
    weight = std::max(weight, variance / static_cast<double>(profile.magnitude(column)));
  };
  keep_larger(space, of_bytes, bytes_column);
  keep_larger(objects, of_blocks, blocks_column);
}

}  // namespace

void weigh_heap_samples(Profile& profile) {
  using enum HeapEvent;
  const Cost rate = heap_sampling_rate(profile.metadata);
  if (rate != 0) {
    for (const Side side : {Side::kCurrent, Side::kBaseline}) {
      weigh_heap_pair(profile, kInuseSpace, kInuseObjects, side, rate);
      weigh_heap_pair(profile, kAllocSpace, kAllocObjects, side, rate);
    }
  }
  // Where the sizes of the blocks are unknown, the smallest blocks give the bound.
  for (const Event& event : profile.events()) {
    if (const std::optional<HeapEvent> heap = heap_event_named(event.name))
      profile.heap.sample_weights.try_emplace(*heap, static_cast<double>(rate));
  }
}

void note_summed_heaps(Profile& profile, size_t inputs, Diagnostics& diagnostics) {
  if (inputs < 2) return;
  profile.metadata.add_comment(kSummedHeaps);
  diagnostics.caution(
      "the heaps of {} inputs are added up, so no size here is what one heap held at one moment; "
      "of several snapshots of one run, give one, or compare two with --base",
      inputs);
}

}  // namespace inlinegrind
