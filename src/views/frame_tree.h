// Stacks merged into a tree with a node for each frame, inlined ones included. The page and the
// flame graph attach samples to it, and the report and the search for regressions attach costs.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "views/measure.h"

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

/// A call graph as a tree, so that the sums over trees serve it too. The root's children are the
/// outer functions, with their inlined functions below them. A call is a leaf under the frame that
/// makes it. It holds its own costs, so it outlasts the arcs when stacks are estimated from those.
struct ArcTree : FrameTree {
  /// A self cost or, at a leaf that `is_arc`, the inclusive cost of so many calls.
  struct Row {
    TreeNodeId node;
    LabelsId labels;
    Cost calls = 0;
  };

  std::vector<Row> rows;
  /// By the index of a row.
  CostTable costs;
};

/// `profile` has to be a call graph.
ArcTree arc_tree(const Profile& profile, const std::function<bool(LocationId)>& keeps_address = {});

/// The same graph, in which only the locations that `keeps_address` accepts keep their addresses.
ArcTree with_fewer_addresses(const ArcTree& tree,
                             const std::function<bool(LocationId)>& keeps_address);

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

/// A tree with the sums of one measure. A node's line is that of the call between it and its
/// parent. Between two builds neither lines nor inlining can be compared, so there each callee has
/// one node, whose line is 0 if it is called from several.
struct CostTree : FrameTree {
  struct Totals {
    /// The cost of the stacks that end at this node, and of all that pass through it.
    Cost self = 0;
    Cost inclusive = 0;
    /// In a comparison the two above are changes, and these are the baseline's costs.
    Cost self_before = 0;
    Cost inclusive_before = 0;
    /// In a caller tree: the function recurs here, and its callers are those of its first call.
    bool skips_recursion = false;
    /// shorten_caller_trees() took away all of the node's children.
    bool has_pruned_children = false;
  };
  /// In a caller tree, the function whose callers it holds. It has no line.
  static constexpr TreeNodeId kCallee{1};

  IdVector<TreeNodeId, Totals> totals;
};

CostTree top_down_tree(const Profile& profile, const Measure& measure,
                       std::span<const SampleId> samples);

/// The callers of one function. All `samples` must end in it, and there must be at least one. Of a
/// recursion, the last round is shown and the earlier rounds are skipped.
CostTree caller_tree(const Profile& profile, const Measure& measure,
                     std::span<const SampleId> samples);

/// Keeps the nodes whose inclusive cost `is_shown`, with the way to them, and puts the costliest of
/// each node's children first.
void keep_largest(CostTree& tree, const std::function<bool(Cost)>& is_shown);

/// Prunes caller trees that are shown in this order, to at most `most_callers` callers in all. A
/// chain of callers that was shown earlier is cut after its first node. Of the other callers, those
/// stay that cost most and are nearest to their function.
void shorten_caller_trees(std::span<CostTree> trees, size_t most_callers);

}  // namespace inlinegrind
