#pragma once

#include <absl/container/inlined_vector.h>

#include <vector>

#include "replay/sample_stream.h"

namespace inlinegrind {

/// A sample that a stage keeps beyond the call that brought it, and may change.
struct HeldSample {
  HeldSample() = default;
  explicit HeldSample(const TimedSample& sample) { assign(sample); }

  void assign(const TimedSample& sample) {
    labels = sample.labels;
    time = sample.time;
    duration = sample.duration;
    frames.assign(sample.frames.begin(), sample.frames.end());
    charges.assign(sample.charges.begin(), sample.charges.end());
    stack_pointers.assign(sample.stack_pointers.begin(), sample.stack_pointers.end());
  }

  TimedSample view() const {
    return {labels, time, frames, {charges.data(), charges.size()}, duration, stack_pointers};
  }

  LabelsId labels;
  std::optional<uint64_t> time;
  uint64_t duration = 0;
  std::vector<LocationId> frames;
  absl::InlinedVector<Charge, 1> charges;
  std::vector<uint64_t> stack_pointers;
};

}  // namespace inlinegrind
