#include "views/trees/arc_tree.h"

#include "views/trees/growing.h"

namespace inlinegrind {
namespace {

/// Adds up the rows of an ArcTree while its nodes grow.
class ArcRows {
 public:
  explicit ArcRows(ArcTree& tree) : tree_(tree) {}

  void add(TreeNodeId node, LabelsId labels, CostRow costs, Cost calls) {
    const size_t row = index_.intern({node, labels}).index();
    if (row == tree_.rows.size()) tree_.rows.push_back({node, labels});
    add_checked(tree_.rows[row].calls, calls);
    tree_.costs.add(row, costs);
  }

  void finish() {
    const NodeMoves moved_to = put_into_preorder(tree_, every_node);
    for (ArcTree::Row& row : tree_.rows) row.node = moved_to[row.node];
  }

 private:
  ArcTree& tree_;
  Interner<Id<ArcTree::Row>, std::pair<TreeNodeId, LabelsId>> index_;
};

}  // namespace

ArcTree arc_tree(const Profile& profile, const std::function<bool(LocationId)>& keeps_address) {
  ArcTree tree;
  tree.costs = CostTable(profile.events().size());
  LocationGrower grower(profile, tree, keeps_address);
  ArcRows rows(tree);
  for (const SampleId id : profile.samples().ids()) {
    const auto [stack, labels] = profile.samples()[id];
    const TreeNodeId node =
        stack ? grower.add(FrameTree::kRoot, profile.stacks[stack].location) : FrameTree::kRoot;
    rows.add(node, labels, profile.costs(id), 0);
  }
  for (const ArcId id : profile.arcs().ids()) {
    const Transfer& arc = profile.arcs()[id];
    const TreeNodeId site = grower.add(FrameTree::kRoot, arc.source);
    rows.add(grower.add_arc(site, profile.outer_function(arc.target)), arc.labels,
             profile.inclusive_costs(id), profile.call_count(id));
  }
  rows.finish();
  return tree;
}

ArcTree with_fewer_addresses(const ArcTree& tree,
                             const std::function<bool(LocationId)>& keeps_address) {
  ArcTree merged;
  merged.costs = CostTable(tree.costs.columns());
  TreeGrower grower(merged);
  NodeMoves moved_to(tree.nodes.size(), FrameTree::kRoot);
  for (size_t index = 1; index < tree.nodes.size(); ++index) {
    const TreeNodeId node(index);
    TreeFrame frame = tree.frame_of(node);
    if (frame.location && !keeps_address(frame.location)) frame.location = {};
    moved_to[node] = grower.child(moved_to[tree.nodes[node].parent], merged.frames.intern(frame));
  }
  ArcRows rows(merged);
  for (size_t index = 0; index < tree.rows.size(); ++index) {
    const ArcTree::Row& row = tree.rows[index];
    rows.add(moved_to[row.node], row.labels, tree.costs[index], row.calls);
  }
  rows.finish();
  return merged;
}

}  // namespace inlinegrind
