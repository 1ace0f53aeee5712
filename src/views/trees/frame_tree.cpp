#include "views/trees/frame_tree.h"

#include <algorithm>
#include <cmath>

#include "base/containers/prefetch.h"
#include "views/trees/growing.h"

namespace inlinegrind {
namespace {

void move_leaves(SampleTree& tree, const NodeMoves& moved_to) {
  for (TreeNodeId& leaf : tree.leaves) leaf = moved_to[leaf];
}

/// The sum of each sample's shares of all events, so that a rare event keeps its stacks too.
IdVector<SampleId, double> shares_of_samples(const Profile& profile) {
  IdVector<SampleId, double> shares(profile.samples().size());
  for (const EventId event : profile.events().ids()) {
    const auto size_of = [&](SampleId id) {
      return std::abs(static_cast<double>(profile.cost(id, event)));
    };
    double whole = 0;
    for (const SampleId sample : shares.ids()) whole += size_of(sample);
    if (whole == 0) continue;
    for (const SampleId sample : shares.ids()) shares[sample] += size_of(sample) / whole;
  }
  return shares;
}

}  // namespace

IdVector<TreeNodeId, uint32_t> depths_in(const FrameTree& tree) {
  IdVector<TreeNodeId, uint32_t> depths(tree.nodes.size());
  for (const TreeNodeId node : tree.nodes.ids()) {
    if (node != FrameTree::kRoot) depths[node] = depths[tree.nodes[node].parent] + 1;
  }
  return depths;
}

SampleTree sample_tree(const Profile& profile,
                       const std::function<bool(LocationId)>& keeps_address) {
  SampleTree tree;
  LocationGrower grower(profile, tree, keeps_address);
  // Filters leave stacks behind that no sample has.
  const IdVector<StackId, uint8_t> sampled = stacks_of(profile, all_samples(profile));
  IdVector<StackId, TreeNodeId> nodes(profile.stacks.size());
  const auto node_of = [&](StackId stack) { return stack ? nodes[stack] : FrameTree::kRoot; };
  for (const StackId id : profile.stacks.ids()) {
    if (id.index() + kLookAhead < nodes.size()) {
      const StackNode& far = profile.stacks[StackId(id.index() + kLookAhead)];
      if (far.caller) prefetch_memory(&nodes[far.caller]);
      grower.expect({}, far.location);
      const StackNode& near = profile.stacks[StackId(id.index() + kLookAhead / 2)];
      grower.expect(node_of(near.caller), near.location);
    }
    const auto [caller, location] = profile.stacks[id];
    if (sampled[id] != 0) nodes[id] = grower.add(node_of(caller), location);
  }
  for (const Sample& sample : profile.samples()) tree.leaves.push(node_of(sample.stack));
  move_leaves(tree, put_into_preorder(tree, every_node));
  return tree;
}

bool merge_recursion(SampleTree& tree) {
  // A longer search would take quadratic time on deep stacks that do not recur.
  constexpr size_t kLongestRound = 256;
  IdVector<TreeNodeId, FrameTree::Node> merged(1);
  IdVector<TreeNodeId, TreeNodeId> moved_to(tree.nodes.size(), FrameTree::kRoot);
  bool has_merged = false;
  for (size_t index = 1; index < tree.nodes.size(); ++index) {
    const FrameTree::Node& node = tree.nodes[TreeNodeId(index)];
    const FunctionId function = tree.frames[node.frame].function;
    TreeNodeId& target = moved_to[TreeNodeId(index)];
    TreeNodeId earlier = moved_to[node.parent];
    for (size_t step = 0; earlier != FrameTree::kRoot && step < kLongestRound; ++step) {
      if (tree.frames[merged[earlier].frame].function == function) {
        target = earlier;
        has_merged = true;
        break;
      }
      earlier = merged[earlier].parent;
    }
    if (target == FrameTree::kRoot) target = merged.push({node.frame, moved_to[node.parent]});
  }
  tree.nodes = std::move(merged);
  move_leaves(tree, moved_to);
  move_leaves(tree, put_into_preorder(tree, every_node));
  return has_merged;
}

std::vector<SampleId> prune(SampleTree& tree, const Profile& profile, size_t most_nodes) {
  if (tree.nodes.size() <= most_nodes) return {};
  const IdVector<SampleId, double> of_samples = shares_of_samples(profile);
  const auto shares = subtree_sums(tree, [&](SampleId sample) { return of_samples[sample]; });
  const IdVector<TreeNodeId, uint32_t> depths = depths_in(tree);

  // A parent ranks before its children, and equal branches are cut at one depth.
  const auto rank = [&](TreeNodeId node) { return std::tuple(-shares[node], depths[node], node); };
  std::vector<TreeNodeId> ranked;
  ranked.reserve(tree.nodes.size());
  for (const TreeNodeId node : tree.nodes.ids()) ranked.push_back(node);
  std::ranges::nth_element(ranked, ranked.begin() + static_cast<ptrdiff_t>(most_nodes), {}, rank);
  const auto stays = [&, first_out = rank(ranked[most_nodes])](TreeNodeId node) {
    return rank(node) < first_out;
  };

  std::vector<SampleId> moved;
  for (const SampleId sample : tree.leaves.ids()) {
    if (!stays(tree.leaves[sample])) moved.push_back(sample);
  }
  move_leaves(tree, put_into_preorder(tree, stays));
  return moved;
}

}  // namespace inlinegrind
