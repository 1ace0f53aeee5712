// Stacks merged into a tree with a node for each frame, inlined ones included. The page and the
// flame graph attach samples to it. cost_tree.h and arc_tree.h have two more kinds.
#pragma once

#include <functional>
#include <vector>

#include "model/profile.h"

namespace inlinegrind {

using TreeFrameId = Id<struct TreeFrameTag>;
using TreeNodeId = Id<struct TreeNodeTag>;

/// A function and a source line. The builder of a tree says which line it is.
struct TreeFrame {
  FunctionId function;
  StringId file = kEmptyString;
  uint32_t line = 0;
  bool inlined = false;
  /// Stack repair added the frame, in every stack that passes through the node.
  bool restored = false;
  /// In an ArcTree: a leaf that stands for a call, and has the call's inclusive cost.
  bool is_arc = false;
  /// Set only for the innermost frame of a location whose address the tree was asked to keep.
  LocationId location;

  auto key() const { return std::tie(function, file, line, inlined, restored, is_arc, location); }
  bool operator==(const TreeFrame&) const = default;
};

/// Nodes are in preorder, so a subtree is the nodes from its root up to that root's `end`.
struct FrameTree {
  struct Node {
    TreeFrameId frame;
    TreeNodeId parent;
    TreeNodeId end;
  };
  /// The root has no frame and no parent. Empty stacks end here.
  static constexpr TreeNodeId kRoot{0};

  const TreeFrame& frame_of(TreeNodeId node) const { return frames[nodes[node].frame]; }
  /// This is the node's first child, unless it is the node's `end`.
  static TreeNodeId after(TreeNodeId node) { return TreeNodeId(node.index() + size_t{1}); }
  bool has_children(TreeNodeId node) const { return after(node) != nodes[node].end; }

  template <class Visit>
  void for_each_child(TreeNodeId node, Visit visit) const {
    for (TreeNodeId child = after(node); child < nodes[node].end; child = nodes[child].end)
      visit(child);
  }

  Interner<TreeFrameId, TreeFrame> frames;
  IdVector<TreeNodeId, Node> nodes;
};

IdVector<TreeNodeId, uint32_t> depths_in(const FrameTree& tree);

/// A tree that knows where each sample ends, and so serves every event and any choice of samples.
struct SampleTree : FrameTree {
  IdVector<SampleId, TreeNodeId> leaves;
};

/// All stacks, from the roots down. A node's line is the one that its own function was executing.
/// Addresses on one line share a node, but for the locations that `keeps_address` accepts.
SampleTree sample_tree(const Profile& profile,
                       const std::function<bool(LocationId)>& keeps_address = {});

/// For each node, the sum of `value(sample)` over the samples in its subtree.
template <class Value>
auto subtree_sums(const SampleTree& tree, Value value) {
  IdVector<TreeNodeId, decltype(value(SampleId()))> sums(tree.nodes.size());
  for (const SampleId sample : tree.leaves.ids()) sums[tree.leaves[sample]] += value(sample);
  for (size_t index = tree.nodes.size(); index-- > 1;)
    sums[tree.nodes[TreeNodeId(index)].parent] += sums[TreeNodeId(index)];
  return sums;
}

/// Merges each recursive call into the function's first call, so that a function is on a path only
/// once. Self costs, and who calls whom, stay as they are. Returns whether there was any such call.
bool merge_recursion(SampleTree& tree);

/// Keeps at most `most_nodes`, those with the largest shares of the profile's events. The samples
/// of the others move to their nearest caller that stays. Returns the samples that moved.
std::vector<SampleId> prune(SampleTree& tree, const Profile& profile, size_t most_nodes);

}  // namespace inlinegrind
