// Adds samples to a profile a batch at a time, for readers whose inputs may hold millions of
// stacks.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/profile_builder.h"

namespace inlinegrind {

/// The profile gets the same ids as if each sample were added at once. Nothing else may add stacks
/// or samples to it until flush() has been called.
class SampleBatch {
 public:
  SampleBatch(ProfileBuilder& builder, std::vector<EventId> events);

  /// `costs` has one for each of the events, in the input's unit. Any Error is about this sample.
  void add(std::span<const LocationId> leaf_first, LabelsId labels, std::span<const Cost> costs);
  /// Adds what still waits. Returns the id of the last sample that add() was given.
  SampleId flush();

 private:
  /// A sample, of whose stack the tree is known to have the part above `stack`.
  struct Waiting {
    StackId stack;
    LabelsId labels;
    /// The part of `locations_` that is still to be looked up.
    uint32_t next;
    uint32_t end;
    /// If it continues the sample before: how many frames of that one's stack it does not share.
    std::optional<uint32_t> steps_back;
  };

  void follow_known_callers();

  ProfileBuilder& builder_;
  Profile& profile_;
  std::vector<EventId> events_;
  std::vector<Waiting> waiting_;
  /// The stacks of the waiting samples, each from its root down, and their costs.
  std::vector<LocationId> locations_;
  std::vector<Cost> costs_;
  /// Where the last of those stacks begins.
  uint32_t last_begin_ = 0;
  std::vector<Waiting*> followed_;
  /// No less than the magnitude of any event, with the costs that wait.
  double magnitude_ = 0;
  SampleId last_;
};

}  // namespace inlinegrind
