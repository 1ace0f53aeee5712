// A call's target ran. If the next frame is another function's, the target left by a jump, and so
// perhaps did others after it. This builds the graph of all such ways to the callee, and keeps what
// they share. A branch that may lead anywhere counts as leading straight to the callee, since no
// longer way could share more with the others.
//
// A chain of frame pointers finds each return address in the frame of the function that was called.
// If the callee has linked no frame, that function is another: it was reached by jumps, keeps a
// frame pointer, and made a call. Below it, only functions without one can have made further calls
// unseen. So each routine has two nodes: one for above that call, and one for below.

#include "passes/repair/missing_frames.h"

#include <algorithm>

#include "passes/repair/shared_path.h"

namespace inlinegrind {
namespace {

/// Routines beyond so many are not decoded, and may lead anywhere.
constexpr size_t kMostNodes = 64;
constexpr uint32_t kStartNode = 0;
constexpr uint32_t kGoalNode = 1;

class GapGraph {
 public:
  GapGraph(ProgramCode& program, const Gap& gap) : program_(program), gap_(gap) {
    Routines targets = follow(*gap.caller, gap.call);
    // A function's cold piece is also reached in ways that are no jumps, such as by an exception.
    if (targets.size() == 1 && is_same_function(*targets[0], gap.goal)) targets.clear();
    connect(kStartNode, 0, targets, false);
    for (uint32_t node = kGoalNode + 1; node < nodes_.size(); ++node) expand(node);
  }

  std::optional<std::vector<MissingFrame>> shared_frames() const {
    const auto steps = shared_path(edges_, kStartNode, kGoalNode);
    if (!steps) return std::nullopt;
    std::vector<MissingFrame> frames;
    const Routine* next = gap_.goal;
    for (auto step = steps->rbegin(); step != steps->rend(); ++step) {
      Routine& routine = *nodes_[step->node].routine;
      const Exit exit = step->exit ? routine.module->exits(routine)[*step->exit] : Exit();
      const bool goes_on = !exit.is_call && is_same_function(routine, next);
      if (routine.names.empty() || goes_on) continue;
      frames.push_back({&routine, exit.address});
      next = &routine;
    }
    std::ranges::reverse(frames);
    return frames;
  }

 private:
  struct Node {
    Routine* routine = nullptr;
    bool below_call = false;
    bool operator==(const Node&) const = default;
  };

  /// Empty if the goal is among them, since the others then make no difference.
  Routines follow(ModuleCode& from, const Destination& destination) {
    const bool may_bind = gap_.goal_binds && destination.kind == Destination::Kind::kImport;
    Routines targets = may_bind ? Routines() : program_.follow(from, destination, *gap_.callee);
    if (std::ranges::count(targets, gap_.goal) != 0) targets.clear();
    return targets;
  }

  void connect(uint32_t from, uint32_t exit, const Routines& targets, bool below_call) {
    if (targets.empty()) edges_.push_back({from, kGoalNode, exit});
    for (Routine* target : targets) edges_.push_back({from, node_of({target, below_call}), exit});
  }

  uint32_t node_of(const Node& node) {
    const auto index = static_cast<uint32_t>(std::ranges::find(nodes_, node) - nodes_.begin());
    if (index < nodes_.size()) return index;
    if (nodes_.size() >= kMostNodes) return kGoalNode;
    nodes_.push_back(node);
    return index;
  }

  void expand(uint32_t from) {
    const auto [routine, below_call] = nodes_[from];
    ModuleCode& module = *routine->module;
    const std::vector<Exit>& exits = module.exits(*routine);
    const bool follows_calls =
        gap_.may_skip_calls && module.keeps_frame_pointer(*routine) != below_call;
    std::vector<std::pair<uint32_t, Routines>> ways;
    for (uint32_t index = 0; index < exits.size(); ++index) {
      if (follows_calls || !exits[index].is_call)
        ways.emplace_back(index, follow(module, exits[index].destination));
    }
    // With two exits straight to the goal, nothing is certain from here on, wherever the rest lead.
    const auto is_straight = [](const auto& way) { return way.second.empty(); };
    const bool is_settled = std::ranges::count_if(ways, is_straight) > 1;
    for (const auto& [index, targets] : ways) {
      if (targets.empty() || !is_settled)
        connect(from, index, targets, below_call || exits[index].is_call);
    }
  }

  ProgramCode& program_;
  const Gap& gap_;
  std::vector<Node> nodes_{kGoalNode + 1};
  std::vector<PathEdge> edges_;
};

}  // namespace

std::optional<std::vector<MissingFrame>> missing_frames(ProgramCode& program, const Gap& gap) {
  return GapGraph(program, gap).shared_frames();
}

}  // namespace inlinegrind
