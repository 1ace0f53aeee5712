#pragma once

#include <absl/container/node_hash_map.h>

#include <span>
#include <vector>

#include "model/entities.h"

namespace inlinegrind {

/// A frame as it stands on a thread's stack.
struct LiveFrame {
  LabelsId thread;
  LocationId location;
  uint64_t stack_pointer = 0;

  auto key() const {
    return std::pair(stack_pointer, uint64_t{thread.index()} << 32 | location.index());
  }
  bool operator==(const LiveFrame&) const = default;
};

/// Which caller each frame was seen to have, and when. A moment is the number of a sample.
class CallerHistory {
 public:
  /// Takes a stack's frames, leaf first, with one stack pointer each. Moments must rise from 1.
  void observe(uint64_t moment, LabelsId thread, std::span<const LocationId> frames,
               std::span<const uint64_t> stack_pointers, bool is_whole);

  /// From now on leaves are remembered too. They are at no call, so a stack is cut off at one only
  /// where a signal interrupted it.
  void observe_leaves() { first_observed_ = 0; }

  /// The caller that `frame` must have had at `moment`, if the evidence agrees. Its location is
  /// null if `frame` is the root.
  const LiveFrame* caller_at(uint64_t moment, const LiveFrame& frame);

  /// The same, but only from sightings on both sides, which nothing later can overturn.
  const LiveFrame* caller_around(uint64_t moment, const LiveFrame& frame) const;

  /// Keeps the memory bounded. No moment before `oldest` will be asked about again.
  void trim(uint64_t oldest);

 private:
  /// Successive sightings of a frame with the same caller.
  struct Run {
    LiveFrame caller;
    uint64_t first = 0;
    uint64_t last = 0;
  };
  struct Sightings {
    Run latest;
    /// In order. A lone sighting vouches for no other moment, and is not kept.
    std::vector<Run> earlier;
    /// When the frame was last seen or asked about.
    uint64_t used = 0;
    uint32_t count = 0;
    bool had_other_caller = false;

    const LiveFrame* caller_around(uint64_t moment) const;
  };
  using Frames = absl::node_hash_map<LiveFrame, Sightings>;

  void record(Sightings& sightings, uint64_t moment, const LiveFrame& caller);

  size_t first_observed_ = 1;
  Frames frames_;
  size_t earlier_runs_ = 0;
  size_t size_after_trim_ = 0;
  /// Each thread's last stack, outermost first. The next mostly shares it, and needs no hashing.
  absl::flat_hash_map<LabelsId, std::vector<Frames::value_type*>> last_stacks_;
  std::vector<Frames::value_type*> stack_;
};

}  // namespace inlinegrind
