// The trees of callees and of callers, for the report and the search for regressions.
#pragma once

#include <span>

#include "views/measure.h"
#include "views/trees/frame_tree.h"

namespace inlinegrind {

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
