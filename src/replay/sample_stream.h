// The one way by which recorded samples reach the profile. A reader turns its records or lines
// into TimedSamples. They pass through a chain of stages, which may use their order and time, and
// the last stage, the Ledger, adds them up.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "model/profile.h"

namespace inlinegrind {

/// One event's share of a sample. Under leader sampling there are several.
struct Charge {
  /// Its `count` is null if the event has no such column.
  SampledEvent event;
  Cost period = 0;
  Cost count = 1;
};

/// The spans live only during the call that it is passed to.
struct TimedSample {
  LabelsId labels;
  /// Nanoseconds on the recording's clock.
  std::optional<uint64_t> time;
  /// Leaf first, with any truncation mark last.
  std::span<const LocationId> frames;
  std::span<const Charge> charges;
  /// For a wait, how long it lasted from `time` on.
  uint64_t duration = 0;
};

/// A stage. Calls never overlap, and mostly come in time order: deferred chains, late records and
/// unsorted text break it.
class SampleSink {
 public:
  virtual ~SampleSink() = default;
  virtual void add(const TimedSample& sample) = 0;
  /// Passes on whatever was held back.
  virtual void finish() = 0;
};

/// The first stage of the chain for one input.
std::unique_ptr<SampleSink> open_sample_stream(Profile& profile);

}  // namespace inlinegrind
