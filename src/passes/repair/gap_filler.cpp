// Finds the frames that are missing between a caller and its recorded callee. A call's target
// certainly ran. If the next frame is another function's, the target left by a jump (a tail call),
// and so perhaps did others after it. GapGraph builds the graph of all such ways to the callee, and
// shared_path() keeps the functions that lie on every one.
//
// Frame pointers can skip calls too, and no input says reliably how its stacks were walked. But
// frame pointers never find the caller of a function that has not set up a frame, while an unwinder
// always does. If the stacks clearly have such callers, a gap that jumps can explain is put down to
// jumps. Otherwise skipped calls are considered too, which leaves more paths and so fewer certain
// frames. They are always considered for stacks that an earlier conversion may have repaired, since
// those no longer show how they were walked.
#include "passes/repair/gap_filler.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "binary/calls/stack_roots.h"

namespace inlinegrind {
namespace {

// In the graph of a gap, a branch that may lead anywhere counts as leading straight to the callee,
// since no longer way could share more with the others.
//
// A frame-pointer walk finds each return address in the frame of the function that was called. If
// the callee has not set up a frame, that function is another one, which was reached by jumps,
// keeps a frame pointer, and made a call. Below it, only functions without a frame pointer can have
// made unseen calls. So each routine has two nodes: one for above that call, and one for below.

/// Past this many nodes, routines are not decoded, and are assumed to lead anywhere.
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

  /// Where a branch may lead. Empty if it may lead to the goal, as the rest then do not matter.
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
    const bool is_undecidable = std::ranges::count_if(ways, is_straight) > 1;
    for (const auto& [index, targets] : ways) {
      if (targets.empty() || !is_undecidable)
        connect(from, index, targets, below_call || exits[index].is_call);
    }
  }

  ProgramCode& program_;
  const Gap& gap_;
  std::vector<Node> nodes_{kGoalNode + 1};
  std::vector<PathEdge> edges_;
};

// A node lies on every path if the goal cannot be reached without it. Such nodes lie on a shortest
// path too, and come in the same order on all. So each node of one shortest path is taken out in
// turn, and the graph is searched backwards from the goal. The same search tells which of the
// node's exits can have been its last: those into what still reaches the goal.

constexpr uint32_t kNoNode = ~uint32_t{0};

/// For each node, the next on a shortest path to `goal` that avoids `avoided`.
std::vector<uint32_t> next_toward(const std::vector<std::vector<uint32_t>>& predecessors,
                                  uint32_t goal, uint32_t avoided) {
  std::vector<uint32_t> next(predecessors.size(), kNoNode);
  next[goal] = goal;
  std::vector<uint32_t> queue = {goal};
  for (size_t index = 0; index < queue.size(); ++index) {
    for (const uint32_t earlier : predecessors[queue[index]]) {
      if (earlier == avoided || next[earlier] != kNoNode) continue;
      next[earlier] = queue[index];
      queue.push_back(earlier);
    }
  }
  return next;
}

std::optional<uint32_t> only_exit(std::span<const PathEdge> edges, uint32_t node,
                                  const std::vector<uint32_t>& next) {
  std::optional<uint32_t> exit;
  for (const PathEdge& edge : edges) {
    if (edge.from != node || next[edge.to] == kNoNode) continue;
    if (exit && exit != edge.exit) return std::nullopt;
    exit = edge.exit;
  }
  return exit;
}

/// Stacks count as unwound if callers that only an unwinder finds outnumber the signs of frame
/// pointers by this factor.
constexpr size_t kProofsPerSign = 4;

}  // namespace

std::optional<std::vector<MissingFrame>> missing_frames(ProgramCode& program, const Gap& gap) {
  return GapGraph(program, gap).shared_frames();
}

std::optional<std::vector<SharedStep>> shared_path(std::span<const PathEdge> edges, uint32_t start,
                                                   uint32_t goal) {
  uint32_t last = std::max(start, goal);
  for (const PathEdge& edge : edges) last = std::max({last, edge.from, edge.to});
  std::vector<std::vector<uint32_t>> predecessors(last + size_t{1});
  for (const PathEdge& edge : edges) predecessors[edge.to].push_back(edge.from);

  const std::vector<uint32_t> shortest = next_toward(predecessors, goal, kNoNode);
  if (shortest[start] == kNoNode) return std::nullopt;
  std::vector<SharedStep> steps;
  for (uint32_t node = shortest[start]; node != goal; node = shortest[node]) {
    const std::vector<uint32_t> detours = next_toward(predecessors, goal, node);
    if (detours[start] == kNoNode) steps.push_back({node, only_exit(edges, node, detours)});
  }
  return steps;
}

GapFiller::GapFiller(const Profile& profile, ProgramCode& program, Sites& sites,
                     const RecordedCalls& calls, WorkerPool& pool)
    : profile_(profile), program_(program), sites_(sites), calls_(calls) {
  for (const StackId id : profile.stacks.ids()) add(id);
  pair_ids_ = {};
  decode_targets(pool);
}

void GapFiller::add(StackId id) {
  const StackNode& node = profile_.stacks[id];
  if (!node.caller) return;
  const LocationId caller = profile_.stacks[node.caller].location;
  const RecordedCall& call = calls_[caller];
  if (call.destination.kind == Destination::Kind::kAnywhere && !call.runs_main) return;
  const Site& callee = sites_[node.location];
  if (callee.code == nullptr ||
      (callee.code == sites_[caller].code && call.target.contains(callee.inside()))) {
    return;
  }
  Routine* main = call.runs_main ? main_above(node) : nullptr;
  if (call.runs_main && main == nullptr) return;

  PairId& pair = pair_ids_[{caller, node.location, main}];
  if (!pair) {
    Routine* goal = callee.code->routine_at(callee.inside());
    Gap gap{sites_[caller].code, call.destination, callee.code, goal, binds_lazily(callee, goal)};
    if (main != nullptr) {
      gap.caller = main->module;
      gap.call = {Destination::Kind::kCode, main->range.begin};
    }
    pair = pairs_.push({gap, node.location});
  }
  nodes_.emplace_back(id, pair);
}

Routine* GapFiller::main_in(ModuleCode* code) {
  if (code == nullptr) return nullptr;
  const auto [known, is_new] = mains_.try_emplace(code, nullptr);
  if (is_new) known->second = find_main(*code);
  return known->second;
}

/// A profile may hold many programs. This stack's `main` is in the one with `_start` or the callee.
Routine* GapFiller::main_above(const StackNode& node) {
  for (StackId above = node.caller; above; above = profile_.stacks[above].caller) {
    if (Routine* main = main_in(sites_[profile_.stacks[above].location].code)) return main;
  }
  if (Routine* main = main_in(sites_[node.location].code)) return main;
  if (!only_main_) only_main_ = find_only_main();
  return *only_main_;
}

/// Null unless the profile is of one process and one program.
Routine* GapFiller::find_only_main() {
  absl::flat_hash_set<std::optional<int32_t>> processes;
  for (const Sample& sample : profile_.samples())
    processes.insert(profile_.labels[sample.labels].pid);
  absl::flat_hash_set<Routine*> mains;
  for (ModuleCode& code : program_.modules()) mains.insert(main_in(&code));
  mains.erase(nullptr);
  const bool is_one_process = processes.size() == 1 && processes.begin()->has_value();
  return is_one_process && mains.size() == 1 ? *mains.begin() : nullptr;
}

bool GapFiller::binds_lazily(const Site& site, const Routine* routine) {
  const auto [is_loader, is_new] = loaders_.try_emplace(site.code, false);
  // Only glibc's loader exports this, and others do not bind lazily.
  if (is_new) is_loader->second = !site.code->linkage().exported("_dl_allocate_tls").empty();
  return is_loader->second || (routine == nullptr && site.code->linkage().is_in_plt(site.inside()));
}

/// Decodes the calls' direct targets in parallel. They are most of what has to be decoded.
void GapFiller::decode_targets(WorkerPool& pool) {
  absl::flat_hash_set<Routine*> distinct;
  for (const Pair& pair : pairs_) {
    if (pair.gap.call.kind != Destination::Kind::kCode) continue;
    Routine* target = pair.gap.caller->routine_at(pair.gap.call.address);
    if (target != nullptr && !is_same_function(*target, pair.gap.goal)) distinct.insert(target);
  }
  const std::vector<Routine*> targets(distinct.begin(), distinct.end());
  pool.for_each(targets.size(),
                [&](size_t index, size_t) { targets[index]->module->decode(*targets[index]); });
}

const GapFiller::Frames& GapFiller::frames_in(const Gap& gap) {
  const auto [known, is_new] = frames_.try_emplace(gap);
  if (is_new) known->second = missing_frames(program_, gap);
  return known->second;
}

bool GapFiller::is_unlinked(LocationId location) {
  const Site& site = sites_[location];
  return is_passed_over(site.code->frame_at(site.inside()));
}

bool GapFiller::suggests_frame_pointers(size_t broken_chains) {
  size_t signs = broken_chains;
  for (const Pair& pair : pairs_) {
    if (!frames_in(pair.gap) && is_unlinked(pair.callee)) ++signs;
  }
  absl::flat_hash_set<LocationId> proofs;
  for (const StackNode& node : profile_.stacks) {
    if (!node.caller) continue;
    const LocationId caller = profile_.stacks[node.caller].location;
    const Site& callee = sites_[node.location];
    const ElfRange target = calls_[caller].target;
    // A recursive function proves nothing: it would also seem to be called by its caller's caller.
    if (callee.code != sites_[caller].code || !target.contains(callee.inside()) ||
        target.contains(sites_[caller].inside()) ||
        callee.code->frame_at(callee.inside()) != FrameKind::kUnlinked) {
      continue;
    }
    proofs.insert(node.location);
    if (proofs.size() > kProofsPerSign * signs) return false;
  }
  return true;
}

void GapFiller::fill(bool by_frame_pointers) {
  for (Pair& pair : pairs_) {
    Gap gap = pair.gap;
    gap.may_skip_calls = (by_frame_pointers || sites_[pair.callee].is_named || !frames_in(gap)) &&
                         is_unlinked(pair.callee);
    const Frames& frames = frames_in(gap);
    if (!frames || frames->empty()) continue;
    // Nothing called a signal's trampoline, although what it interrupted may look like a call.
    const ElfAddress start =
        gap.goal != nullptr ? gap.goal->range.begin : sites_[pair.callee].inside();
    if (gap.callee->frame_at(start) == FrameKind::kSignal) continue;
    for (const MissingFrame& frame : *frames)
      pair.missing.push_back(sites_.restored(*frame.routine, frame.address));
  }
}

std::span<const LocationId> GapFiller::above(StackId node) {
  while (nodes_passed_ < nodes_.size() && nodes_[nodes_passed_].first < node) ++nodes_passed_;
  if (nodes_passed_ == nodes_.size() || nodes_[nodes_passed_].first != node) return {};
  return pairs_[nodes_[nodes_passed_].second].missing;
}

}  // namespace inlinegrind
