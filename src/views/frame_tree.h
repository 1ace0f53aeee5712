#pragma once

#include <span>
#include <vector>

#include "views/measure.h"

namespace inlinegrind {

struct FrameNode {
  FunctionId function;
  /// The call between this node and its parent.
  StringId file = kEmptyString;
  uint32_t line = 0;
  bool inlined = false;
  /// None of its frames was recorded.
  bool restored = false;
  /// Of the stacks that end at this node, and of all that pass through it.
  Cost self = 0;
  Cost inclusive = 0;
  /// In a comparison the two above are changes, and these are the baseline's costs.
  Cost self_before = 0;
  Cost inclusive_before = 0;
  std::vector<uint32_t> children;
  /// In a tree of callers: the function recurs here, and its callers are those of its first call.
  bool skips_recursion = false;
  /// shorten_caller_trees() took away all of its children.
  bool has_hidden_children = false;
};

/// Frames merged by function and calling line. Node 0 is the root and has no function. Children
/// come after their parents. Between two builds neither lines nor inlining can be compared, so
/// there each callee has one node, whose line is 0 if it has several.
using FrameTree = std::vector<FrameNode>;

/// From the roots down.
FrameTree top_down_tree(const Profile& profile, const Measure& measure,
                        std::span<const SampleId> samples);

/// From one function up. All `samples` end in it, and there is at least one. It is node 1, with no
/// line. One round of a recursion is shown, and the earlier rounds are skipped.
FrameTree caller_tree(const Profile& profile, const Measure& measure,
                      std::span<const SampleId> samples);

/// Cuts caller trees that are shown in this order, so that they have at most `most_callers` nodes
/// above their functions. A chain of callers that an earlier tree has is cut after its first node.
/// Of the rest, the dear and the near stay.
void shorten_caller_trees(std::span<FrameTree> trees, size_t most_callers);

struct LeafLine {
  StringId file;
  uint32_t line = 0;
  Cost cost = 0;
};

/// The lines on which `samples` end, the dearest first.
std::vector<LeafLine> leaf_lines(const Profile& profile, EventId event,
                                 std::span<const SampleId> samples);

}  // namespace inlinegrind
