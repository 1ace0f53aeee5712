#include "views/trees/cost_tree.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "views/trees/growing.h"

namespace inlinegrind {
namespace {

void move_totals(CostTree& tree, const NodeMoves& moved_to) {
  IdVector<TreeNodeId, CostTree::Totals> totals(tree.nodes.size());
  // Backwards, so that a node that stays overwrites those below it that were left out.
  for (size_t index = moved_to.size(); index-- > 0;)
    totals[moved_to[TreeNodeId(index)]] = tree.totals[TreeNodeId(index)];
  tree.totals = std::move(totals);
}

/// While the tree grows, a node's frame holds only what sets it apart from its siblings. What the
/// node will show is gathered beside it, because each further stack may change that.
class CostTreeBuilder {
 public:
  CostTreeBuilder(const Profile& profile, const Measure& measure)
      : profile_(profile), measure_(measure) {
    tree_.totals.push({});
    if (!measure.before) return;
    may_have_moved_ = IdVector<FunctionId, bool>(profile.functions.size());
    for (const Frame& frame : profile.frames) {
      // A function that was merged with its namesake from another build has frames without lines.
      if (frame.line == 0 ||
          profile.modules()[profile.functions[frame.function].module].build_id.empty()) {
        may_have_moved_[frame.function] = true;
      }
    }
  }

  /// `site` is the frame that makes the call between the parent and this child.
  TreeNodeId child(TreeNodeId parent, FunctionId function, FrameId site, bool inlined,
                   bool restored) {
    const Frame call = site ? profile_.frames[site] : Frame();
    const bool by_function = measure_.before && site && may_have_moved_[call.function];
    const TreeFrame own{function, call.file, call.line, inlined};
    const TreeNodeId node =
        grower_.child(parent, tree_.frames.intern(by_function ? TreeFrame{function, {}} : own));
    if (node.index() == shown_.size()) {
      shown_.push({own});
      tree_.totals.push({});
    } else if (by_function) {
      shown_[node].join(own);
    }
    if (!restored) shown_[node].was_recorded = true;
    return node;
  }

  void mark_inlined(TreeNodeId node) { shown_[node].frame.inlined = true; }
  void mark_recursion(TreeNodeId node) { tree_.totals[node].skips_recursion = true; }

  void add(TreeNodeId node, SampleId sample) {
    const Cost cost = measure_.of(profile_.costs(sample));
    const Cost before = measure_.before ? profile_.cost(sample, measure_.before) : 0;
    CostTree::Totals& totals = tree_.totals[node];
    totals.inclusive = totals.self += cost;
    totals.inclusive_before = totals.self_before += before;
  }

  CostTree finish() {
    for (size_t index = tree_.nodes.size(); index-- > 1;) {
      const TreeNodeId id(index);
      auto [frame, was_recorded, has_several_lines] = shown_[id];
      frame.restored = !was_recorded;
      if (has_several_lines) frame.line = 0;
      FrameTree::Node& node = tree_.nodes[id];
      if (frame != tree_.frames[node.frame]) node.frame = tree_.frames.intern(frame);
      tree_.totals[node.parent].inclusive += tree_.totals[id].inclusive;
      tree_.totals[node.parent].inclusive_before += tree_.totals[id].inclusive_before;
    }
    shown_ = {};
    move_totals(tree_, put_into_preorder(tree_, every_node));
    return std::move(tree_);
  }

 private:
  struct Shown {
    TreeFrame frame;
    bool was_recorded = false;
    bool has_several_lines = false;

    void join(const TreeFrame& other) {
      frame.inlined = frame.inlined && other.inlined;
      if (other.line == 0) return;
      if (frame.line == 0) std::tie(frame.file, frame.line) = std::tie(other.file, other.line);
      if (other.line != frame.line) has_several_lines = true;
    }
  };

  const Profile& profile_;
  const Measure& measure_;
  /// The functions whose lines may differ between the two sides of a comparison.
  IdVector<FunctionId, bool> may_have_moved_;
  CostTree tree_;
  TreeGrower grower_{tree_};
  IdVector<TreeNodeId, Shown> shown_{1};
};

struct TopDownCollector {
  void enter(LocationId location) {
    Level level = path.back();
    profile.frames_of(location, chain);
    for (const FrameId frame : chain) {
      level = {tree.child(level.node, profile.frames[frame].function, level.frame,
                          frame != chain.front(), profile.locations[location].is_restored),
               frame};
    }
    path.push_back(level);
  }
  void sample(SampleId sample) { tree.add(path.back().node, sample); }
  void leave() { path.pop_back(); }

  struct Level {
    TreeNodeId node = FrameTree::kRoot;
    FrameId frame;
  };
  const Profile& profile;
  const Measure& measure;
  CostTreeBuilder tree{profile, measure};
  std::vector<Level> path{1};
  std::vector<FrameId> chain;
};

/// Leaves out the callers for which `stays` does not hold, and marks who loses all of them.
template <class Predicate>
void prune_callers(CostTree& tree, Predicate stays) {
  for (const TreeNodeId node : tree.nodes.ids()) {
    if (node == FrameTree::kRoot || !tree.has_children(node)) continue;
    bool keeps_any = false;
    tree.for_each_child(node, [&](TreeNodeId child) { keeps_any = keeps_any || stays(child); });
    tree.totals[node].has_pruned_children = !keeps_any;
  }
  move_totals(tree, put_into_preorder(tree, [&](TreeNodeId node) {
                return node == CostTree::kCallee || stays(node);
              }));
}

/// A chain is a node with all of its callers, where none of those has a sibling. Most stacks end in
/// the same chain, from main up, and it is worth reading only once. Equal chains get equal numbers.
void prune_repeated_chains(std::span<CostTree> trees) {
  constexpr uint32_t kNoChain = 0;
  constexpr uint32_t kEmptyChain = 1;
  absl::flat_hash_map<std::tuple<FunctionId, uint32_t, uint32_t>, uint32_t> numbers;
  absl::flat_hash_set<uint32_t> shown;
  for (CostTree& tree : trees) {
    IdVector<TreeNodeId, uint32_t> chains(tree.nodes.size(), kNoChain);
    const auto chain_above = [&](TreeNodeId node) {
      if (!tree.has_children(node)) return kEmptyChain;
      const TreeNodeId first = FrameTree::after(node);
      return tree.nodes[first].end == tree.nodes[node].end ? chains[first] : kNoChain;
    };
    for (size_t index = tree.nodes.size(); index-- > 2;) {
      const TreeNodeId node(index);
      const TreeFrame& frame = tree.frame_of(node);
      if (const uint32_t rest = chain_above(node); rest != kNoChain) {
        chains[node] =
            numbers
                .try_emplace({frame.function, frame.line, rest}, kEmptyChain + 1 + numbers.size())
                .first->second;
      }
    }
    IdVector<TreeNodeId, bool> stays(tree.nodes.size());
    for (TreeNodeId node(2); node.index() < tree.nodes.size();) {
      stays[node] = true;
      const uint32_t above = chain_above(node);
      const bool repeats = above > kEmptyChain && !shown.insert(above).second &&
                           tree.has_children(FrameTree::after(node));
      node = repeats ? tree.nodes[node].end : FrameTree::after(node);
    }
    prune_callers(tree, [&](TreeNodeId node) -> bool { return stays[node]; });
  }
}

/// A caller ranks by its cost divided by its distance from the function, and no lower than its own
/// callers do. The function itself has the rank 0.
IdVector<TreeNodeId, double> ranks_of_callers(const CostTree& tree) {
  const IdVector<TreeNodeId, uint32_t> depths = depths_in(tree);
  IdVector<TreeNodeId, double> ranks(tree.nodes.size());
  for (size_t index = tree.nodes.size(); index-- > 2;) {
    const TreeNodeId node(index);
    double rank = std::abs(static_cast<double>(tree.totals[node].inclusive)) / (depths[node] - 1);
    tree.for_each_child(node, [&](TreeNodeId child) { rank = std::max(rank, ranks[child]); });
    ranks[node] = rank;
  }
  return ranks;
}

}  // namespace

CostTree top_down_tree(const Profile& profile, const Measure& measure,
                       std::span<const SampleId> samples) {
  TopDownCollector collector{profile, measure};
  walk_stacks(profile, samples, collector);
  return collector.tree.finish();
}

CostTree caller_tree(const Profile& profile, const Measure& measure,
                     std::span<const SampleId> samples) {
  CostTreeBuilder tree(profile, measure);
  // The frames of one stack, innermost first, and whether each was restored.
  std::vector<std::pair<FrameId, bool>> frames;
  struct Occurrence {
    size_t outermost = 0;
    SampleId seen_in;
  };
  IdVector<FunctionId, Occurrence> occurrences(profile.functions.size());
  for (const SampleId sample : samples) {
    frames.clear();
    for (StackId stack = profile.samples()[sample].stack; stack;
         stack = profile.stacks[stack].caller) {
      const Location& location = profile.locations[profile.stacks[stack].location];
      for (FrameId at = location.frame; at; at = profile.frames[at].inlined_into) {
        occurrences[profile.frames[at].function].outermost = frames.size();
        frames.emplace_back(at, location.is_restored);
      }
    }
    TreeNodeId node = FrameTree::kRoot;
    for (size_t index = 0; index < frames.size(); ++index) {
      const auto [at, is_restored] = frames[index];
      const Frame& frame = profile.frames[at];
      node = tree.child(node, frame.function, index == 0 ? FrameId() : at,
                        index != 0 && frame.inlined_into, is_restored);
      if (index == 0 && frame.inlined_into) tree.mark_inlined(node);
      Occurrence& occurrence = occurrences[frame.function];
      if (std::exchange(occurrence.seen_in, sample) != sample || occurrence.outermost == index)
        continue;
      tree.mark_recursion(node);
      index = occurrence.outermost;
    }
    tree.add(node, sample);
  }
  return tree.finish();
}

void keep_largest(CostTree& tree, const std::function<bool(Cost)>& is_shown) {
  // In a comparison, large changes below a node may cancel out in it.
  IdVector<TreeNodeId, bool> stays(tree.nodes.size());
  for (size_t index = tree.nodes.size(); index-- > 1;) {
    const TreeNodeId node(index);
    if (stays[node] || is_shown(tree.totals[node].inclusive))
      stays[node] = stays[tree.nodes[node].parent] = true;
  }
  move_totals(tree, put_into_preorder(tree, [&](TreeNodeId node) -> bool { return stays[node]; }));

  std::vector<uint32_t> order(tree.nodes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order.begin() + 1, order.end(), {}, [&](uint32_t index) {
    const TreeNodeId node(index);
    return std::tuple(tree.nodes[node].parent, -std::abs(tree.totals[node].inclusive), ~index);
  });
  move_totals(tree, put_into_preorder(tree, every_node, [&](size_t nth) { return order[nth]; }));
}

void shorten_caller_trees(std::span<CostTree> trees, size_t most_callers) {
  prune_repeated_chains(trees);
  std::vector<IdVector<TreeNodeId, double>> ranks;
  std::vector<double> all;
  for (const CostTree& tree : trees) {
    ranks.push_back(ranks_of_callers(tree));
    std::ranges::copy_if(ranks.back(), std::back_inserter(all),
                         [](double rank) { return rank > 0; });
  }
  if (all.size() <= most_callers) return;
  const auto first_out = all.begin() + static_cast<ptrdiff_t>(most_callers);
  std::ranges::nth_element(all, first_out, std::greater());
  for (size_t index = 0; index < trees.size(); ++index)
    prune_callers(trees[index], [&](TreeNodeId node) { return ranks[index][node] > *first_out; });
}

}  // namespace inlinegrind
