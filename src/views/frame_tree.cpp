#include "views/frame_tree.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "passes/stack_walk.h"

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
  for (const SampleId sample : samples) {
    uint32_t node = 0;
    for (StackId stack = profile.samples()[sample].stack; stack;
         stack = profile.stacks[stack].caller) {
      const Location& location = profile.locations[profile.stacks[stack].location];
      for (FrameId at = location.frame; at; at = profile.frames[at].inlined_into) {
        const Frame& frame = profile.frames[at];
        if (node == 0 && frame.inlined_into) is_inlined = true;
        node = tree.child(node, frame.function, node == 0 ? FrameId() : at,
                          node != 0 && frame.inlined_into, location.is_restored);
      }
    }
    tree.add(node, sample);
  }
  FrameTree nodes = tree.finish();
  nodes[1].inlined = is_inlined;
  return nodes;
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
