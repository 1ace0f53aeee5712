// What the builders of frame trees share.
//
// A tree is first grown in any order in which a parent comes before its children. Two more passes
// put it into preorder: one backwards for the size of each subtree, and one forwards that gives
// each node the next free range within its parent's. Pruning and sorting use the same two passes,
// with some nodes left out or taken in another order.
#pragma once

#include <absl/container/inlined_vector.h>

#include "base/containers/prefetch.h"
#include "model/stack_walk.h"
#include "views/trees/frame_tree.h"

namespace inlinegrind {

using NodeMoves = IdVector<TreeNodeId, TreeNodeId>;

inline constexpr auto every_node = [](TreeNodeId) { return true; };

/// Renumbers the nodes for which `stays` holds, as it must for their parents. Siblings take the
/// order of `nth`, a permutation of the nodes in which parents come first. Returns each node's new
/// id or, if it is left out, that of its nearest ancestor.
template <class Predicate, class Order = std::identity>
NodeMoves put_into_preorder(FrameTree& tree, Predicate stays, Order nth = {}) {
  // A node's size, until it has its place. After that, the place of its next child.
  IdVector<TreeNodeId, uint32_t> sizes(tree.nodes.size(), 1);
  for (size_t index = tree.nodes.size(); index-- > 1;) {
    if (index > kLookAhead)
      prefetch_memory(&sizes[tree.nodes[TreeNodeId(index - kLookAhead)].parent]);
    const TreeNodeId node(index);
    if (stays(node)) sizes[tree.nodes[node].parent] += sizes[node];
  }

  IdVector<TreeNodeId, FrameTree::Node> ordered(sizes[FrameTree::kRoot]);
  ordered[FrameTree::kRoot].end = TreeNodeId(std::exchange(sizes[FrameTree::kRoot], 1));
  NodeMoves moved_to(tree.nodes.size(), FrameTree::kRoot);
  for (size_t index = 1; index < tree.nodes.size(); ++index) {
    if (index + kLookAhead < tree.nodes.size()) {
      const TreeNodeId ahead = tree.nodes[TreeNodeId(nth(index + kLookAhead))].parent;
      prefetch_memory(&sizes[ahead]);
      prefetch_memory(&moved_to[ahead]);
    }
    const TreeNodeId node(nth(index));
    const TreeNodeId parent = tree.nodes[node].parent;
    moved_to[node] = moved_to[parent];
    if (!stays(node)) continue;
    const TreeNodeId slot = moved_to[node] = TreeNodeId(sizes[parent]);
    sizes[parent] += std::exchange(sizes[node], slot.index() + 1);
    ordered[slot] = {tree.nodes[node].frame, moved_to[parent], TreeNodeId(sizes[parent])};
  }
  tree.nodes = std::move(ordered);
  return moved_to;
}

class TreeGrower {
 public:
  explicit TreeGrower(FrameTree& tree) : nodes_(tree.nodes) { nodes_.push({}); }

  /// Most nodes have one child, made right after them, which is found without hashing.
  TreeNodeId child(TreeNodeId parent, TreeFrameId frame) {
    const TreeNodeId next = FrameTree::after(parent);
    if (next.index() == nodes_.size()) return nodes_.push({frame, parent});
    if (nodes_[next].parent == parent && nodes_[next].frame == frame) return next;
    TreeNodeId& other = other_children_[{parent, frame}];
    if (!other) other = nodes_.push({frame, parent});
    return other;
  }

  /// Asks for the memory that child() will read.
  void expect(TreeNodeId parent, TreeFrameId frame) const {
    prefetch_memory(&nodes_[parent] + 1);
    other_children_.prefetch({parent, frame});
  }

 private:
  IdVector<TreeNodeId, FrameTree::Node>& nodes_;
  absl::flat_hash_map<std::pair<TreeNodeId, TreeFrameId>, TreeNodeId> other_children_;
};

/// Adds the frames of locations to a tree.
class LocationGrower {
 public:
  LocationGrower(const Profile& profile, FrameTree& tree,
                 const std::function<bool(LocationId)>& keeps_address)
      : profile_(profile), tree_(tree), keeps_address_(keeps_address) {}

  /// Returns the node of the location's innermost frame.
  TreeNodeId add(TreeNodeId node, LocationId location) {
    Frames& frames = frames_at_[location];
    if (frames.empty()) {
      profile_.frames_of(location, chain_);
      for (const FrameId at : chain_) {
        const Frame& frame = profile_.frames[at];
        TreeFrame shown{frame.function, frame.file, frame.line,
                        static_cast<bool>(frame.inlined_into),
                        profile_.locations[location].is_restored};
        if (at == chain_.back() && keeps_address_ && keeps_address_(location))
          shown.location = location;
        frames.push_back(tree_.frames.intern(shown));
      }
    }
    for (const TreeFrameId frame : frames) node = grower_.child(node, frame);
    return node;
  }

  /// Asks for the memory that add() will read. `node` may be null, if it is not known yet.
  void expect(TreeNodeId node, LocationId location) const {
    const Frames& frames = frames_at_[location];
    prefetch_memory(&frames);
    if (node && !frames.empty()) grower_.expect(node, frames.front());
  }

  TreeNodeId add_arc(TreeNodeId site, FunctionId callee) {
    return grower_.child(site, tree_.frames.intern({.function = callee, .is_arc = true}));
  }

 private:
  using Frames = absl::InlinedVector<TreeFrameId, 4>;

  const Profile& profile_;
  FrameTree& tree_;
  const std::function<bool(LocationId)>& keeps_address_;
  TreeGrower grower_{tree_};
  IdVector<LocationId, Frames> frames_at_{profile_.locations.size()};
  std::vector<FrameId> chain_;
};

}  // namespace inlinegrind
