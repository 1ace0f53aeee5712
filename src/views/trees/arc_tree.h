#pragma once

#include "views/trees/frame_tree.h"

namespace inlinegrind {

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

}  // namespace inlinegrind
