// Following the links of a large tree waits for memory at every branch. So the depth-first order is
// computed without following any, in passes that take the nodes by their ids, and therefore know
// early which memory they will need:
//
// 1. From the callees up, count the steps below each node, and find the last sample there.
// 2. Order the callees of each node by their last samples. The nodes that have the same last sample
//    form a path, and only the first of them, its head, can be followed by a sibling. So taking
//    the heads in the order of the samples gives each its place within its caller, without a sort.
// 3. From the callers down, turn those places into places in the whole walk.
#include "model/stack_walk.h"

#include <array>

#include "base/containers/prefetch.h"

namespace inlinegrind {
namespace {

class WalkPlanner {
 public:
  /// `leaves` has the node in `tree` of each of `samples`.
  WalkPlanner(std::span<const StackNode> tree, std::span<const StackId> leaves,
              std::span<const SampleId> samples)
      : tree_(tree), leaves_(leaves), samples_(samples) {
    nodes_.resize(tree.size() + 1);
    heads_.resize(samples.size());
  }

  GrowingArray<WalkStep> plan() {
    std::vector<uint32_t> sample_places(samples_.size());
    for (uint32_t index = 0; index < samples_.size(); ++index) {
      Node& leaf = node_of(leaves_[index]);
      leaf.last_sample = index;
      sample_places[index] = leaf.filled++;
      ++leaf.size;
    }
    add_up_callees();
    place_heads();
    GrowingArray<WalkStep> steps = place_nodes();
    for (size_t index = 0; index < samples_.size(); ++index)
      steps[node_of(leaves_[index]).size + sample_places[index]] = {samples_[index].index(), 0};
    return steps;
  }

 private:
  struct Node {
    /// The number of steps below the node. place_nodes() replaces it with the place of the first.
    uint32_t size = 0;
    /// The index of the last sample below it.
    uint32_t last_sample = 0;
    /// How many of those steps have their place.
    uint32_t filled = 0;
  };
  struct Head {
    StackId caller;
    /// Its steps, itself included, or 0 if the sample has no head. place_heads() replaces it with
    /// its place among its caller's steps.
    uint32_t size = 0;
  };

  /// The empty stack is the root, and its null id wraps round to 0.
  Node& node_of(StackId stack) { return nodes_[uint32_t{stack.index() + 1}]; }

  void add_up_callees() {
    for (size_t index = tree_.size(); index-- > 0;) {
      if (index >= kLookAhead) prefetch_memory(&node_of(tree_[index - kLookAhead].caller));
      const Node node = node_of(StackId(index));
      if (node.size == 0) continue;
      Node& caller = node_of(tree_[index].caller);
      caller.size += node.size + 1;
      caller.last_sample = std::max(caller.last_sample, node.last_sample);
      heads_[node.last_sample] = {tree_[index].caller, node.size + 1};
    }
  }

  void place_heads() {
    for (size_t index = 0; index < heads_.size(); ++index) {
      if (index + kLookAhead < heads_.size())
        prefetch_memory(&node_of(heads_[index + kLookAhead].caller));
      Head& head = heads_[index];
      uint32_t& filled = node_of(head.caller).filled;
      head.size = std::exchange(filled, filled + head.size);
    }
  }

  GrowingArray<WalkStep> place_nodes() {
    GrowingArray<WalkStep> steps;
    steps.resize(std::exchange(node_of({}).size, 0));
    for (size_t index = 0; index < tree_.size(); ++index) {
      if (const size_t ahead = index + kLookAhead; ahead < tree_.size()) {
        prefetch_memory(&node_of(tree_[ahead].caller));
        prefetch_memory(heads_.begin() + node_of(StackId(ahead)).last_sample);
      }
      Node& node = node_of(StackId(index));
      if (node.size == 0) continue;
      const Node& caller = node_of(tree_[index].caller);
      const Head& head = heads_[node.last_sample];
      // What is no head comes last among its siblings.
      const uint32_t place =
          caller.size + (head.caller == tree_[index].caller ? head.size : caller.filled);
      steps[place] = {tree_[index].location.index(), place + 1 + node.size};
      node.size = place + 1;
    }
    return steps;
  }

  std::span<const StackNode> tree_;
  std::span<const StackId> leaves_;
  std::span<const SampleId> samples_;
  GrowingArray<Node> nodes_;
  /// By the index of their last sample.
  GrowingArray<Head> heads_;
};

/// Copies the part of a tree that leads to `leaves`, and changes those to their ids in the copy.
std::vector<StackNode> part_leading_to(const StackTree& tree, std::span<StackId> leaves) {
  std::vector<StackNode> part;
  absl::flat_hash_map<StackId, StackId> copies = {{StackId(), StackId()}};
  std::vector<StackId> missing;
  for (StackId& leaf : leaves) {
    auto known = copies.find(leaf);
    for (; known == copies.end(); known = copies.find(leaf))
      missing.push_back(std::exchange(leaf, tree[leaf].caller));
    for (leaf = known->second; !missing.empty(); missing.pop_back()) {
      part.push_back({leaf, tree[missing.back()].location});
      leaf = copies[missing.back()] = StackId(part.size() - 1);
    }
  }
  return part;
}

}  // namespace

GrowingArray<WalkStep> plan_walk(const Profile& profile, std::span<const SampleId> samples) {
  std::vector<StackId> leaves;
  leaves.reserve(samples.size());
  for (const SampleId sample : samples) leaves.push_back(profile.samples()[sample].stack);
  // The passes take the whole tree, which is too costly for each small part of a large profile.
  constexpr size_t kLargeShare = 32;
  if (samples.size() * kLargeShare >= profile.samples().size())
    return WalkPlanner({profile.stacks.begin(), profile.stacks.end()}, leaves, samples).plan();
  const std::vector<StackNode> part = part_leading_to(profile.stacks, leaves);
  return WalkPlanner(part, leaves, samples).plan();
}

IdVector<StackId, uint8_t> stacks_of(const Profile& profile, std::span<const SampleId> samples) {
  IdVector<StackId, uint8_t> sampled(profile.stacks.size());
  for (const SampleId sample : samples) {
    if (const StackId stack = profile.samples()[sample].stack) sampled[stack] = 1;
  }
  for (size_t index = sampled.size(); index-- > 0;) {
    const StackId caller = profile.stacks[StackId(index)].caller;
    if (caller && sampled[StackId(index)] != 0) sampled[caller] = 1;
  }
  return sampled;
}

IdVector<LocationId, uint8_t> sampled_locations(const Profile& profile) {
  const IdVector<StackId, uint8_t> stacks = stacks_of(profile, all_samples(profile));
  IdVector<LocationId, uint8_t> sampled(profile.locations.size());
  for (const StackId id : stacks.ids()) sampled[profile.stacks[id].location] |= stacks[id];
  return sampled;
}

// The next stacks are followed side by side, so that they wait for memory together.
void prefetch_stacks(const Profile& profile, SampleId next) {
  constexpr size_t kStacks = 32;
  if (next.index() % kStacks != 0) return;
  std::array<StackId, kStacks> stacks;
  size_t count = 0;
  for (size_t id = next.index(); id < std::min(next.index() + kStacks, profile.samples().size());
       ++id) {
    if (const StackId stack = profile.samples()[SampleId(id)].stack) stacks.at(count++) = stack;
  }
  while (count > 0) {
    for (const StackId stack : std::span(stacks).first(std::exchange(count, 0))) {
      const StackId caller = profile.stacks[stack].caller;
      if (!caller) continue;
      prefetch_memory(&profile.stacks[caller]);
      stacks.at(count++) = caller;
    }
  }
}

std::vector<SampleId> all_samples(const Profile& profile) {
  std::vector<SampleId> samples;
  samples.reserve(profile.samples().size());
  for (const SampleId sample : profile.samples().ids()) samples.push_back(sample);
  return samples;
}

}  // namespace inlinegrind
