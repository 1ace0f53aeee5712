// The one way by which recorded samples reach the profile. A reader turns its records or lines
// into TimedSamples. They pass through a chain of stages, which may use their order and time, and
// the last stage, the Ledger, adds them up.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/diagnostics.h"
#include "model/profile.h"
#include "model/selection.h"

namespace inlinegrind {

class BinaryStore;

/// One event's share of a sample. Under leader sampling there are several.
struct Charge {
  /// Its `count` is null if the event has no such column.
  SampledEvent event;
  Cost period = 0;
  Cost count = 1;
};

/// Counts a sample that the selection rejects, so that outputs can say what share is left.
void filter_out(std::span<const Charge> charges, Profile& profile);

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
  /// Those of the last frames, the ones that were unwound and their mark. 0 is unknown.
  std::span<const uint64_t> stack_pointers;
  /// How many samples a second perf aimed at, or 0.
  uint64_t frequency = 0;
};

/// A step in a thread's life.
struct ThreadChange {
  enum class Kind : uint8_t {
    /// It existed before the recording began. This has no time.
    kFound,
    kBorn,
    kResumed,
    kBlocked,
    kPreempted,
    kEnded,
  };

  Kind kind = Kind::kFound;
  int32_t tid = 0;
  uint64_t time = 0;
  /// Null if the record does not tell.
  LabelsId labels;
  /// The thread that started one that is born, or 0.
  int32_t creator = 0;
};

/// A stage. Calls never overlap, and mostly come in time order: deferred chains, late records and
/// unsorted text break it.
class SampleSink {
 public:
  virtual ~SampleSink() = default;
  virtual void add(const TimedSample& sample) = 0;
  /// Says that all switches were recorded, which follow() may never show. Only the first stage
  /// hears it.
  virtual void expect_switches() {}
  /// Stages pass this on at once, and so ahead of the samples that they hold back.
  virtual void follow(const ThreadChange& /*change*/) {}
  /// Passes on whatever was held back.
  virtual void finish() = 0;
};

struct StreamSetup {
  Profile& profile;
  BinaryStore& binaries;
  Diagnostics& diagnostics;
  /// With `wall` the stream applies it, and readers send all samples: a wait that is wanted may
  /// begin at one that is not.
  const Selection& selection;
  /// What messages call the input.
  std::string input;
  Side side = Side::kCurrent;
  bool wall = false;
  bool joins_stacks = false;
  bool joins_workers = false;
};

/// The first stage of the chain for one input.
std::unique_ptr<SampleSink> open_sample_stream(const StreamSetup& setup);

}  // namespace inlinegrind
