// The tree of places keeps calls from different lines apart, and a flame graph does not. So a box
// is a set of the tree's nodes, and its callees are their children grouped by function. Only a box
// that is wide enough to draw is ever opened.
#include "formats/svg/layout.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "views/place_tree.h"

namespace inlinegrind {
namespace {

struct MergedNodes {
  FlameBox box;
  std::vector<PlaceNodeId> nodes;
};

std::vector<MergedNodes> callees_of(const MergedNodes& caller, const PlaceTree& tree,
                                    const IdVector<PlaceNodeId, BoxCosts>& sums) {
  std::map<FunctionId, MergedNodes> by_function;
  for (const PlaceNodeId node : caller.nodes) {
    for (PlaceNodeId child(node.index() + size_t{1}); child < tree.nodes[node].end;
         child = tree.nodes[child].end) {
      const Place& place = tree.places[tree.nodes[child].place];
      auto& [box, nodes] = by_function[place.function];
      box.function = place.function;
      box.depth = caller.box.depth + 1;
      box.costs += sums[child];
      if (place.inlined) box.inlined += sums[child].weight;
      if (place.restored) box.restored += sums[child].weight;
      nodes.push_back(child);
    }
  }
  std::vector<MergedNodes> callees;
  callees.reserve(by_function.size());
  for (auto& [function, group] : by_function) callees.push_back(std::move(group));
  std::ranges::stable_sort(callees, std::greater(),
                           [](const MergedNodes& group) { return group.box.costs.weight; });
  return callees;
}

/// A box of this share is about half a pixel wide.
constexpr double kLeastShare = 0.0005;
/// These keep the file under a megabyte, and the picture within a few screens.
constexpr size_t kMostBoxes = 3000;
constexpr uint32_t kMostRows = 150;

FlameLayout lay_out(const Profile& profile, const Measure& measure, const PlaceTree& tree) {
  const auto sums = subtree_sums(tree, [&](SampleId sample) {
    const Cost after = profile.cost(sample, measure.after);
    const Cost before = measure.before ? profile.cost(sample, measure.before) : 0;
    return BoxCosts{after, before,
                    std::abs(static_cast<double>(after)) + std::abs(static_cast<double>(before))};
  });
  const double least_weight = kLeastShare * sums[PlaceTree::kRoot].weight;

  // The widest box that is not yet drawn comes next, and of equal ones the nearest to the root.
  const auto rank = [](const MergedNodes& group) {
    return std::tuple(group.box.costs.weight, ~group.box.depth, -group.box.start);
  };
  FlameLayout layout;
  std::vector<MergedNodes> heap = {{{.costs = sums[PlaceTree::kRoot]}, {PlaceTree::kRoot}}};
  while (!heap.empty() && layout.boxes.size() < kMostBoxes) {
    std::ranges::pop_heap(heap, {}, rank);
    const MergedNodes caller = std::move(heap.back());
    heap.pop_back();
    if (caller.box.depth == kMostRows) {
      layout.is_cut = true;
      continue;
    }
    layout.boxes.push_back(caller.box);
    double start = caller.box.start;
    for (MergedNodes& callee : callees_of(caller, tree, sums)) {
      if (callee.box.costs.weight <= least_weight) break;
      callee.box.start = std::exchange(start, start + callee.box.costs.weight);
      heap.push_back(std::move(callee));
      std::ranges::push_heap(heap, {}, rank);
    }
  }
  return layout;
}

}  // namespace

FlameLayout lay_out_flames(const Profile& profile, const Measure& measure) {
  PlaceTree tree = place_tree(profile);
  FlameLayout layout = lay_out(profile, measure, tree);
  if (layout.is_cut && fold_recursion(tree)) {
    layout = lay_out(profile, measure, tree);
    layout.folds_recursion = true;
  }
  return layout;
}

}  // namespace inlinegrind
