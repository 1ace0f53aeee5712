#pragma once

#include <vector>

#include "model/profile.h"

namespace inlinegrind {

using PlaceId = Id<struct PlaceTag>;
using PlaceNodeId = Id<struct PlaceNodeTag>;

/// A line of a function, and how a stack came to hold it.
struct Place {
  FunctionId function;
  StringId file = kEmptyString;
  uint32_t line = 0;
  bool inlined = false;
  bool restored = false;

  auto key() const { return std::tie(function, file, line, inlined, restored); }
  bool operator==(const Place&) const = default;
};

/// All stacks, with a node for each frame and without addresses. It holds no costs, so it serves
/// every event and every choice of samples.
///
/// Nodes are in preorder: a subtree is the nodes from its root up to that root's `end`.
struct PlaceTree {
  struct Node {
    PlaceId place;
    PlaceNodeId parent;
    PlaceNodeId end;
  };
  /// Has no place and no parent. Empty stacks end here.
  static constexpr PlaceNodeId kRoot{0};

  Interner<PlaceId, Place> places;
  IdVector<PlaceNodeId, Node> nodes;
  IdVector<SampleId, PlaceNodeId> leaves;
};

PlaceTree place_tree(const Profile& profile);

/// For each node, the sum of `value(sample)` over the samples in its subtree.
template <class Value>
auto subtree_sums(const PlaceTree& tree, Value value) {
  IdVector<PlaceNodeId, decltype(value(SampleId()))> sums(tree.nodes.size());
  for (const SampleId sample : tree.leaves.ids()) sums[tree.leaves[sample]] += value(sample);
  for (size_t index = tree.nodes.size(); index-- > 1;)
    sums[tree.nodes[PlaceNodeId(index)].parent] += sums[PlaceNodeId(index)];
  return sums;
}

/// Draws each later call of a function that is already on the stack as its first one, so that a
/// function is on a path once. Self costs, and who calls whom, stay as they are. Returns whether
/// there was any such call.
bool fold_recursion(PlaceTree& tree);

/// Keeps at most `most_nodes`, those with the largest shares of the profile's events. The samples
/// of the others move to their nearest caller that stays. Returns the samples that moved.
std::vector<SampleId> prune(PlaceTree& tree, const Profile& profile, size_t most_nodes);

}  // namespace inlinegrind
