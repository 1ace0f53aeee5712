// The two ways to read a profile's stacks: depth-first as one tree, or sample by sample. Both take
// about the same time for each frame however large the tree is.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "base/containers/prefetch.h"
#include "model/profile.h"

namespace inlinegrind {

/// A node or a sample, in the depth-first order of a tree of stacks.
struct WalkStep {
  /// The index of a LocationId or of a SampleId.
  uint32_t index;
  /// For a node, the place of the first step that is not below it. For a sample, 0.
  uint32_t end;

  bool is_sample() const { return end == 0; }
};

/// How many turns ahead a loop over the nodes of a tree asks for the memory of a node's caller.
constexpr size_t kLookAhead = 128;

/// The steps of walk_stacks().
GrowingArray<WalkStep> plan_walk(const Profile& profile, std::span<const SampleId> samples);

/// Walks the stacks of some samples depth-first, in time linear in the tree that they span.
/// The visitor gets `enter(LocationId)`, `sample(SampleId)` for each sample that ends at the
/// location just entered, and `leave()`. Samples with an empty stack come first. Callees are in the
/// order of their last samples.
///
/// A visitor with large tables may have `expect(caller, callee)`. It is told of each location a
/// little before it enters it, and so can ask for that memory. A root's caller is null.
template <class Visitor>
void walk_stacks(const Profile& profile, std::span<const SampleId> samples, Visitor& visitor) {
  const GrowingArray<WalkStep> steps = plan_walk(profile, samples);
  // Each stretch of steps is taken twice: first to ask for memory, and then to visit.
  constexpr size_t kStretch = 128;
  std::array<size_t, kStretch> levels_left{};
  std::vector<WalkStep> path = {{LocationId().index(), 0}};
  for (size_t first = 0; first < steps.size(); first += kStretch) {
    const size_t count = std::min(kStretch, steps.size() - first);
    for (size_t at = 0; at < count; ++at) {
      const WalkStep step = steps[first + at];
      if (step.is_sample()) {
        prefetch_memory(&profile.samples()[SampleId(step.index)]);
        profile.costs(SampleId(step.index)).prefetch();
        for (levels_left[at] = 0; path.back().end == first + at + 1; path.pop_back())
          ++levels_left[at];
        continue;
      }
      if constexpr (requires { &Visitor::expect; })
        visitor.expect(LocationId(path.back().index), LocationId(step.index));
      path.push_back(step);
    }
    for (size_t at = 0; at < count; ++at) {
      const WalkStep step = steps[first + at];
      if (step.is_sample()) {
        visitor.sample(SampleId(step.index));
        for (size_t level = 0; level < levels_left[at]; ++level) visitor.leave();
      } else {
        visitor.enter(LocationId(step.index));
      }
    }
  }
}

/// Whether each node is on the stack of one of `samples`.
IdVector<StackId, uint8_t> stacks_of(const Profile& profile, std::span<const SampleId> samples);
/// Whether each location is on any sample's stack. Filters leave others behind.
IdVector<LocationId, uint8_t> sampled_locations(const Profile& profile);

/// For a loop over all samples that follows each one's stack from its leaf up. Call it with every
/// sample, before its stack is read.
void prefetch_stacks(const Profile& profile, SampleId next);

std::vector<SampleId> all_samples(const Profile& profile);

}  // namespace inlinegrind
