#include "views/frame_tree.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <tuple>

#include "model/stack_walk.h"

namespace inlinegrind {
namespace {

class TreeBuilder {
 public:
  TreeBuilder(const Profile& profile, const Measure& measure)
      : profile_(profile), measure_(measure) {
    if (!measure.before) return;
    may_have_moved_ = IdVector<FunctionId, bool>(profile.functions.size());
    for (const Frame& frame : profile.frames) {
      // A function that took in its namesake from another build has frames without lines.
      if (frame.line == 0 ||
          profile.modules()[profile.functions[frame.function].module].build_id.empty()) {
        may_have_moved_[frame.function] = true;
      }
    }
  }

  /// `site` is the frame whose line sets this child apart from its siblings.
  uint32_t child(uint32_t parent, FunctionId function, FrameId site, bool inlined, bool restored) {
    const Frame place = site ? profile_.frames[site] : Frame();
    const bool by_function = measure_.before && site && may_have_moved_[place.function];
    const auto [entry, inserted] =
        index_.try_emplace(by_function ? Key(parent, function, {}, 0, false)
                                       : Key(parent, function, place.file, place.line, inlined),
                           nodes_.size());
    if (inserted) {
      nodes_[parent].children.push_back(entry->second);
      nodes_.push_back({function, place.file, place.line, inlined, restored});
    } else if (by_function) {
      join(entry->second, place, inlined);
    }
    if (!restored) nodes_[entry->second].restored = false;
    return entry->second;
  }

  void add(uint32_t node, SampleId sample) {
    nodes_[node].self += measure_.of(profile_.costs(sample));
    if (measure_.before) nodes_[node].self_before += profile_.cost(sample, measure_.before);
  }

  FrameTree finish() {
    for (const uint32_t node : on_several_lines_) nodes_[node].line = 0;
    for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
      node->inclusive = node->self;
      node->inclusive_before = node->self_before;
      for (const uint32_t below : node->children) {
        node->inclusive += nodes_[below].inclusive;
        node->inclusive_before += nodes_[below].inclusive_before;
      }
    }
    return std::move(nodes_);
  }

 private:
  using Key = std::tuple<uint32_t, FunctionId, StringId, uint32_t, bool>;

  void join(uint32_t index, const Frame& place, bool inlined) {
    FrameNode& node = nodes_[index];
    node.inlined = node.inlined && inlined;
    if (node.line == 0 && place.line != 0) {
      node.file = place.file;
      node.line = place.line;
    }
    if (place.line != 0 && place.line != node.line) on_several_lines_.insert(index);
  }

  const Profile& profile_;
  const Measure& measure_;
  IdVector<FunctionId, bool> may_have_moved_;
  FrameTree nodes_{1};
  absl::flat_hash_map<Key, uint32_t> index_;
  absl::flat_hash_set<uint32_t> on_several_lines_;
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
    uint32_t node = 0;
    FrameId frame;
  };
  const Profile& profile;
  const Measure& measure;
  TreeBuilder tree{profile, measure};
  std::vector<Level> path{1};
  std::vector<FrameId> chain;
};

/// A chain is a node and its callers, none of which has a sibling. Most stacks end in the same one,
/// from main up, and it is worth reading once.
void cut_repeated_chains(std::span<FrameTree> trees) {
  constexpr uint32_t kBranches = 0;
  constexpr uint32_t kEnds = 1;
  absl::flat_hash_map<std::tuple<FunctionId, uint32_t, uint32_t>, uint32_t> chain_ids;
  absl::flat_hash_set<uint32_t> shown;
  for (FrameTree& tree : trees) {
    std::vector<uint32_t> chains(tree.size(), kBranches);
    for (size_t index = tree.size(); index-- > 2;) {
      const FrameNode& node = tree[index];
      const uint32_t rest = node.children.empty() ? kEnds : chains[node.children[0]];
      if (node.children.size() > 1 || rest == kBranches) continue;
      chains[index] =
          chain_ids.try_emplace({node.function, node.line, rest}, kEnds + 1 + chain_ids.size())
              .first->second;
    }
    // The last child is the first to be shown.
    for (std::vector<uint32_t> pending = tree[1].children; !pending.empty();) {
      FrameNode& node = tree[pending.back()];
      pending.pop_back();
      const uint32_t above = node.children.size() == 1 ? chains[node.children[0]] : kBranches;
      if (above != kBranches && !shown.insert(above).second &&
          !tree[node.children[0]].children.empty()) {
        node.children.clear();
        node.has_hidden_children = true;
      }
      pending.insert(pending.end(), node.children.begin(), node.children.end());
    }
  }
}

/// A caller ranks by its cost over its distance from the function, and no lower than its own
/// callers. The function itself, and nodes that were cut off, have 0.
std::vector<double> ranks_of_callers(const FrameTree& tree) {
  std::vector<uint32_t> distances(tree.size());
  for (size_t index = 1; index < tree.size(); ++index) {
    if (index > 1 && distances[index] == 0) continue;
    for (const uint32_t child : tree[index].children) distances[child] = distances[index] + 1;
  }
  std::vector<double> ranks(tree.size());
  for (size_t index = tree.size(); index-- > 2;) {
    if (distances[index] == 0) continue;
    ranks[index] = std::abs(static_cast<double>(tree[index].inclusive)) / distances[index];
    for (const uint32_t child : tree[index].children)
      ranks[index] = std::max(ranks[index], ranks[child]);
  }
  return ranks;
}

}  // namespace

FrameTree top_down_tree(const Profile& profile, const Measure& measure,
                        std::span<const SampleId> samples) {
  TopDownCollector collector{profile, measure};
  walk_stacks(profile, samples, collector);
  return collector.tree.finish();
}

FrameTree caller_tree(const Profile& profile, const Measure& measure,
                      std::span<const SampleId> samples) {
  TreeBuilder tree(profile, measure);
  bool is_inlined = false;
  // The frames of one stack, innermost first, and whether each was restored.
  std::vector<std::pair<FrameId, bool>> frames;
  struct Occurrence {
    size_t outermost = 0;
    SampleId seen_in;
  };
  IdVector<FunctionId, Occurrence> occurrences(profile.functions.size());
  std::vector<uint32_t> skipping;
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
    uint32_t node = 0;
    for (size_t index = 0; index < frames.size(); ++index) {
      const auto [at, is_restored] = frames[index];
      const Frame& frame = profile.frames[at];
      if (node == 0 && frame.inlined_into) is_inlined = true;
      node = tree.child(node, frame.function, node == 0 ? FrameId() : at,
                        node != 0 && frame.inlined_into, is_restored);
      Occurrence& occurrence = occurrences[frame.function];
      if (std::exchange(occurrence.seen_in, sample) != sample || occurrence.outermost == index)
        continue;
      skipping.push_back(node);
      index = occurrence.outermost;
    }
    tree.add(node, sample);
  }
  FrameTree nodes = tree.finish();
  nodes[1].inlined = is_inlined;
  for (const uint32_t node : skipping) nodes[node].skips_recursion = true;
  return nodes;
}

void shorten_caller_trees(std::span<FrameTree> trees, size_t most_callers) {
  cut_repeated_chains(trees);
  std::vector<std::vector<double>> ranks;
  std::vector<double> all;
  for (const FrameTree& tree : trees) {
    ranks.push_back(ranks_of_callers(tree));
    std::ranges::copy_if(ranks.back(), std::back_inserter(all),
                         [](double rank) { return rank > 0; });
  }
  if (all.size() <= most_callers) return;
  const auto first_out = all.begin() + static_cast<ptrdiff_t>(most_callers);
  std::ranges::nth_element(all, first_out, std::greater());
  for (size_t index = 0; index < trees.size(); ++index) {
    for (FrameNode& node : trees[index] | std::views::drop(1)) {
      const size_t cut = std::erase_if(
          node.children, [&](uint32_t child) { return ranks[index][child] <= *first_out; });
      if (cut > 0 && node.children.empty()) node.has_hidden_children = true;
    }
  }
}

std::vector<LeafLine> leaf_lines(const Profile& profile, EventId event,
                                 std::span<const SampleId> samples) {
  std::map<std::pair<StringId, uint32_t>, Cost> costs;
  for (const SampleId sample : samples) {
    const LocationId leaf = profile.stacks[profile.samples()[sample].stack].location;
    const Frame& frame = profile.frames[profile.locations[leaf].frame];
    if (const Cost cost = profile.cost(sample, event)) costs[{frame.file, frame.line}] += cost;
  }
  std::vector<LeafLine> lines;
  lines.reserve(costs.size());
  for (const auto& [place, cost] : costs) lines.push_back({place.first, place.second, cost});
  std::ranges::stable_sort(lines, {}, [](const LeafLine& line) { return -std::abs(line.cost); });
  return lines;
}

}  // namespace inlinegrind
