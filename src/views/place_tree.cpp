// The tree is first grown in the order of the profile's stacks, where a caller comes before its
// callees. Two more passes put it into preorder: one backwards for the size of each subtree, and
// one forwards that hands each node the next free stretch of its parent's. Pruning uses the same
// two passes, with some nodes left out.
#include "views/place_tree.h"

#include <algorithm>
#include <cmath>

#include "model/stack_tree.h"

namespace inlinegrind {
namespace {

/// Renumbers the nodes for which `stays` holds, as it must for their parents.
template <class Predicate>
void put_into_preorder(PlaceTree& tree, Predicate stays) {
  IdVector<PlaceNodeId, uint32_t> sizes(tree.nodes.size(), 1);
  for (size_t index = tree.nodes.size(); index-- > 1;) {
    const PlaceNodeId node(index);
    if (stays(node)) sizes[tree.nodes[node].parent] += sizes[node];
  }

  IdVector<PlaceNodeId, PlaceTree::Node> ordered(sizes[PlaceTree::kRoot]);
  IdVector<PlaceNodeId, PlaceNodeId> moved_to(tree.nodes.size(), PlaceTree::kRoot);
  // While children are added, a node's `end` is where the next one goes.
  ordered[PlaceTree::kRoot].end = PlaceNodeId(1);
  for (size_t index = 1; index < tree.nodes.size(); ++index) {
    const PlaceNodeId node(index);
    const PlaceNodeId parent = moved_to[node] = moved_to[tree.nodes[node].parent];
    if (!stays(node)) continue;
    const PlaceNodeId slot = moved_to[node] = ordered[parent].end;
    ordered[parent].end = PlaceNodeId(slot.index() + sizes[node]);
    ordered[slot] = {tree.nodes[node].place, parent, PlaceNodeId(slot.index() + 1)};
  }
  tree.nodes = std::move(ordered);
  for (PlaceNodeId& leaf : tree.leaves) leaf = moved_to[leaf];
}

class TreeGrower {
 public:
  TreeGrower(const Profile& profile, PlaceTree& tree)
      : profile_(profile), tree_(tree), places_of_(profile.locations.size()) {
    tree_.nodes.push({});
  }

  /// The node of the location's innermost frame, when it is called from `node`.
  PlaceNodeId descend(PlaceNodeId node, LocationId location) {
    for (const PlaceId place : places_of(location)) node = child(node, place);
    return node;
  }

 private:
  const std::vector<PlaceId>& places_of(LocationId location) {
    std::vector<PlaceId>& places = places_of_[location];
    if (!places.empty()) return places;
    profile_.frames_of(location, chain_);
    for (const FrameId id : chain_) {
      const Frame& frame = profile_.frames[id];
      places.push_back(tree_.places.intern({frame.function, frame.file, frame.line,
                                            static_cast<bool>(frame.inlined_into),
                                            profile_.locations[location].is_restored}));
    }
    return places;
  }

  /// Most nodes have one child, made right after them, which is found without hashing.
  PlaceNodeId child(PlaceNodeId parent, PlaceId place) {
    const PlaceNodeId next(parent.index() + size_t{1});
    if (next.index() == tree_.nodes.size()) return tree_.nodes.push({place, parent});
    if (tree_.nodes[next].parent == parent && tree_.nodes[next].place == place) return next;
    PlaceNodeId& other = other_children_[{parent, place}];
    if (!other) other = tree_.nodes.push({place, parent});
    return other;
  }

  const Profile& profile_;
  PlaceTree& tree_;
  IdVector<LocationId, std::vector<PlaceId>> places_of_;
  absl::flat_hash_map<std::pair<PlaceNodeId, PlaceId>, PlaceNodeId> other_children_;
  std::vector<FrameId> chain_;
};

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

PlaceTree place_tree(const Profile& profile) {
  PlaceTree tree;
  TreeGrower grower(profile, tree);
  // Filters leave stacks behind that no sample has.
  ReachedStacks sampled(profile.stacks);
  for (const Sample& sample : profile.samples()) sampled.add(sample.stack);
  IdVector<StackId, PlaceNodeId> nodes(profile.stacks.size());
  const auto node_of = [&](StackId stack) { return stack ? nodes[stack] : PlaceTree::kRoot; };
  for (const StackId id : profile.stacks.ids()) {
    const StackNode& stack = profile.stacks[id];
    if (sampled.contains(id)) nodes[id] = grower.descend(node_of(stack.caller), stack.location);
  }
  for (const Sample& sample : profile.samples()) tree.leaves.push(node_of(sample.stack));
  put_into_preorder(tree, [](PlaceNodeId) { return true; });
  return tree;
}

bool fold_recursion(PlaceTree& tree) {
  // A longer search would take quadratic time on deep stacks that do not recur.
  constexpr size_t kLongestRound = 256;
  IdVector<PlaceNodeId, PlaceTree::Node> folded(1);
  IdVector<PlaceNodeId, PlaceNodeId> moved_to(tree.nodes.size(), PlaceTree::kRoot);
  bool has_folded = false;
  for (size_t index = 1; index < tree.nodes.size(); ++index) {
    const PlaceTree::Node& node = tree.nodes[PlaceNodeId(index)];
    const FunctionId function = tree.places[node.place].function;
    PlaceNodeId& target = moved_to[PlaceNodeId(index)];
    PlaceNodeId earlier = moved_to[node.parent];
    for (size_t step = 0; earlier != PlaceTree::kRoot && step < kLongestRound; ++step) {
      if (tree.places[folded[earlier].place].function == function) {
        target = earlier;
        has_folded = true;
        break;
      }
      earlier = folded[earlier].parent;
    }
    if (target == PlaceTree::kRoot) target = folded.push({node.place, moved_to[node.parent]});
  }
  tree.nodes = std::move(folded);
  for (PlaceNodeId& leaf : tree.leaves) leaf = moved_to[leaf];
  put_into_preorder(tree, [](PlaceNodeId) { return true; });
  return has_folded;
}

std::vector<SampleId> prune(PlaceTree& tree, const Profile& profile, size_t most_nodes) {
  if (tree.nodes.size() <= most_nodes) return {};
  const IdVector<SampleId, double> of_samples = shares_of_samples(profile);
  const auto shares = subtree_sums(tree, [&](SampleId sample) { return of_samples[sample]; });
  IdVector<PlaceNodeId, uint32_t> depths(tree.nodes.size());
  for (const PlaceNodeId node : tree.nodes.ids()) {
    if (node != PlaceTree::kRoot) depths[node] = depths[tree.nodes[node].parent] + 1;
  }

  // A parent ranks before its children, and equal branches are cut at one depth.
  const auto rank = [&](PlaceNodeId node) { return std::tuple(-shares[node], depths[node], node); };
  std::vector<PlaceNodeId> ranked;
  ranked.reserve(tree.nodes.size());
  for (const PlaceNodeId node : tree.nodes.ids()) ranked.push_back(node);
  std::ranges::nth_element(ranked, ranked.begin() + static_cast<ptrdiff_t>(most_nodes), {}, rank);
  const auto stays = [&, first_out = rank(ranked[most_nodes])](PlaceNodeId node) {
    return rank(node) < first_out;
  };

  std::vector<SampleId> moved;
  for (const SampleId sample : tree.leaves.ids()) {
    if (!stays(tree.leaves[sample])) moved.push_back(sample);
  }
  put_into_preorder(tree, stays);
  return moved;
}

}  // namespace inlinegrind
