#pragma once

#include <vector>

#include "model/profile.h"

// The sums that a report shows. The collectors are visitors for walk_stacks().
namespace inlinegrind {

struct FunctionCosts {
  Cost self = 0;
  Cost inclusive = 0;
  /// Whether it ever runs as a function of its own.
  bool has_own_frame = false;
};

/// Adds up each function's costs, counting a sample once however often the function is on its
/// stack.
struct FunctionTotals {
  void enter(LocationId location) {
    levels.push_back({location, 0});
    for (FrameId at = profile.locations[location].frame; at; at = profile.frames[at].inlined_into) {
      ++on_stack[profile.frames[at].function];
      if (!profile.frames[at].inlined_into) costs[profile.frames[at].function].has_own_frame = true;
    }
  }
  void sample(SampleId sample) {
    if (levels.empty()) return;
    costs[profile.innermost_function(levels.back().first)].self += weights[sample];
    levels.back().second += weights[sample];
  }
  void leave() {
    const auto [location, inclusive] = levels.back();
    levels.pop_back();
    if (!levels.empty()) levels.back().second += inclusive;
    for (FrameId at = profile.locations[location].frame; at; at = profile.frames[at].inlined_into) {
      if (--on_stack[profile.frames[at].function] == 0)
        costs[profile.frames[at].function].inclusive += inclusive;
    }
  }

  const Profile& profile;
  const IdVector<SampleId, Cost>& weights;
  IdVector<FunctionId, FunctionCosts> costs{profile.functions.size()};
  IdVector<FunctionId, uint32_t> on_stack{profile.functions.size()};
  std::vector<std::pair<LocationId, Cost>> levels;
};

/// Frames merged by function and line, from the roots down or from one function up.
class FrameTree {
 public:
  struct Node {
    FunctionId function;
    StringId file = kEmptyString;
    uint32_t line = 0;
    bool inlined = false;
    Cost self = 0;
    Cost inclusive = 0;
    std::vector<uint32_t> children;
  };

  explicit FrameTree(const Profile& profile) : profile_(profile) {}

  /// `site` is the frame whose line sets this child apart from its siblings.
  uint32_t child(uint32_t parent, FunctionId function, FrameId site, bool inlined) {
    const Frame place = site ? profile_.frames[site] : Frame();
    const auto [entry, inserted] =
        index_.try_emplace({parent, function, place.file, place.line, inlined}, nodes.size());
    if (inserted) {
      nodes[parent].children.push_back(entry->second);
      nodes.push_back({function, place.file, place.line, inlined});
    }
    return entry->second;
  }

  std::vector<Node> nodes{1};

 private:
  const Profile& profile_;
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
  void sample(SampleId sample) { tree.nodes[path.back().node].self += weights[sample]; }
  void leave() { path.pop_back(); }

  struct Level {
    uint32_t node = 0;
    FrameId frame;
  };
  const Profile& profile;
  const IdVector<SampleId, Cost>& weights;
  FrameTree& tree;
  std::vector<Level> path{1};
  std::vector<FrameId> chain;
};

}  // namespace inlinegrind
