#include "views/frame_tree.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "passes/stack_walk.h"

namespace inlinegrind {
namespace {

class TreeBuilder {
 public:
  explicit TreeBuilder(const Profile& profile) : profile_(profile) {}

  /// `site` is the frame whose line sets this child apart from its siblings.
  uint32_t child(uint32_t parent, FunctionId function, FrameId site, bool inlined) {
    const Frame place = site ? profile_.frames[site] : Frame();
    const auto [entry, inserted] =
        index_.try_emplace({parent, function, place.file, place.line, inlined}, nodes_.size());
    if (inserted) {
      nodes_[parent].children.push_back(entry->second);
      nodes_.push_back({function, place.file, place.line, inlined});
    }
    return entry->second;
  }

  FrameNode& operator[](uint32_t node) { return nodes_[node]; }

  FrameTree finish() {
    for (auto node = nodes_.rbegin(); node != nodes_.rend(); ++node) {
      node->inclusive = node->self;
      for (const uint32_t below : node->children) node->inclusive += nodes_[below].inclusive;
    }
    return std::move(nodes_);
  }

 private:
  const Profile& profile_;
  FrameTree nodes_{1};
  absl::flat_hash_map<std::tuple<uint32_t, FunctionId, StringId, uint32_t, bool>, uint32_t> index_;
};

struct TopDownCollector {
  void enter(LocationId location) {
    Level level = path.back();
    profile.frames_of(location, chain);
    for (const FrameId frame : chain) {
      level = {tree.child(level.node, profile.frames[frame].function, level.frame,
                          frame != chain.front()),
               frame};
    }
    path.push_back(level);
  }
  void sample(SampleId sample) { tree[path.back().node].self += measure.of(profile.costs(sample)); }
  void leave() { path.pop_back(); }

  struct Level {
    uint32_t node = 0;
    FrameId frame;
  };
  const Profile& profile;
  const Measure& measure;
  TreeBuilder tree{profile};
  std::vector<Level> path{1};
  std::vector<FrameId> chain;
};

}  // namespace

FrameTree top_down_tree(const Profile& profile, const Measure& measure,
                        std::span<const SampleId> samples) {
  TopDownCollector collector{profile, measure};
  walk_stacks(profile, samples, collector);
  return collector.tree.finish();
}

FrameTree caller_tree(const Profile& profile, const Measure& measure,
                      std::span<const SampleId> samples) {
  constexpr uint32_t kLeaf = 1;
  std::map<std::pair<StringId, uint32_t>, Cost> lines;
  TreeBuilder tree(profile);
  for (const SampleId sample : samples) {
    const Cost cost = measure.of(profile.costs(sample));
    uint32_t node = 0;
    for (StackId stack = profile.samples()[sample].stack; stack;
         stack = profile.stacks[stack].caller) {
      for (FrameId at = profile.locations[profile.stacks[stack].location].frame; at;
           at = profile.frames[at].inlined_into) {
        const Frame& frame = profile.frames[at];
        node = tree.child(node, frame.function, node == 0 ? FrameId() : at,
                          node != 0 && frame.inlined_into);
        if (node != kLeaf) continue;
        lines[{frame.file, frame.line}] += std::abs(cost);
        if (frame.inlined_into) tree[kLeaf].inlined = true;
      }
    }
    tree[node].self += cost;
  }
  const auto hottest = std::max_element(
      lines.begin(), lines.end(),
      [](const auto& left, const auto& right) { return left.second < right.second; });
  std::tie(tree[kLeaf].file, tree[kLeaf].line) = hottest->first;
  return tree.finish();
}

}  // namespace inlinegrind
