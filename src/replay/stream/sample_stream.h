// The one way by which recorded samples reach the profile. A reader turns its records or lines
// into TimedSamples. They pass through a chain of stages, which may use their order and time, and
// the last stage, the Aggregator, adds them up.
#pragma once

#include <absl/container/inlined_vector.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostics.h"
#include "model/cost_table.h"
#include "model/metadata.h"
#include "model/profile.h"
#include "model/profile_builder.h"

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
  /// The stack pointers of the last entries of `frames`: the unwound frames and any truncation
  /// mark. 0 is unknown.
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
    /// It has begun a new program.
    kExecuted,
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
  /// Only the first stage is told the following five. The first two say that context switches or
  /// waits were recorded, even if none ever comes.
  virtual void expect_switches() {}
  virtual void expect_waits() {}
  /// Takes a wait that the recorder has measured. It has no charges.
  virtual void add_wait(const TimedSample& /*wait*/, bool /*could_run*/) {}
  /// Takes a thread that was blocked when the recording of context switches began.
  virtual void begin_wait(const TimedSample& /*wait*/) {}
  /// Says that the recording went on at this time.
  virtual void reach(uint64_t /*time*/) {}

  /// Stages pass this on at once, and so ahead of the samples that they hold back.
  virtual void follow(const ThreadChange& /*change*/) {}
  /// Passes on whatever was held back.
  virtual void finish() = 0;
};

/// What the user asks of the replay of a recording.
struct ReplayOptions {
  /// Whether stacks may be repaired, and so become other than they were recorded.
  bool repairs = false;
  /// Whether to add the events of elapsed time, from context switches.
  bool wall = false;
  /// Whether OpenMP workers' stacks go under the calls that opened their regions.
  bool joins_workers = false;
};

struct StreamSetup {
  /// With `wall`, readers send all samples and the stream applies the builder's selection, because
  /// a wait that is wanted may begin at a sample that is not.
  ProfileBuilder& builder;
  BinaryStore& binaries;
  Diagnostics& diagnostics;
  /// What messages call the input.
  std::string input;
  bool wall = false;
  bool joins_stacks = false;
  bool joins_workers = false;
  Profile& profile = builder.profile();
};

/// The first stage of the chain for one input.
std::unique_ptr<SampleSink> open_sample_stream(const StreamSetup& setup);

/// The stage that adds the events `wall` and `off-cpu`, and applies the selection. Its finish()
/// throws Error if the input told nothing of waiting.
std::unique_ptr<SampleSink> count_wall_time(const StreamSetup& setup,
                                            std::unique_ptr<SampleSink> next);

/// The stage that gives cut-off stacks the callers that fuller stacks of their thread show. It
/// keeps the order of samples, and counts those that gained a frame in Metadata::joined_stacks.
std::unique_ptr<SampleSink> join_cut_off_stacks(Profile& profile, std::unique_ptr<SampleSink> next);

/// The stage that hangs the stacks of OpenMP workers under the calls that opened their regions, and
/// gives busy waits in the runtime the leaf [spinning].
std::unique_ptr<SampleSink> join_workers(const StreamSetup& setup,
                                         std::unique_ptr<SampleSink> next);

/// The end of the sample stream: adds each sample to the sum for its stack and thread, and to the
/// timelines that the profile keeps.
class Aggregator final : public SampleSink {
 public:
  explicit Aggregator(Profile& profile);

  void add(const TimedSample& sample) override;
  void finish() override;

 private:
  void add_cost(const TimedSample& sample, SampleId sum, EventId event, Cost cost);

  Profile& profile_;
  StackBuilder stacks_;
  /// Of this input alone.
  std::vector<Timeline> timelines_;
};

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

/// Counts the samples that perf says it lost as a loss, with the remedy. `at_switches` says that
/// perf took a sample at every context switch, which no frequency or buffer keeps up with.
void report_lost_samples(std::string_view input, Cost lost, Cost kept, Metadata& metadata,
                         Diagnostics& diagnostics, bool at_switches = false);

}  // namespace inlinegrind
