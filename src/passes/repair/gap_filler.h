#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include <cstdint>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "base/process/worker_pool.h"
#include "passes/repair/sites.h"

namespace inlinegrind {

/// A caller and its callee on a recorded stack, between which frames may be missing.
struct Gap {
  ModuleCode* caller = nullptr;
  Destination call;
  ModuleCode* callee = nullptr;
  /// The routine in which the callee's address lies. Null for code of unknown extent.
  Routine* goal = nullptr;
  /// The callee is part of lazy binding, to which any stub of the PLT may lead.
  bool goal_binds = false;
  /// The stack may come from frame pointers, which can skip calls as well as jumps.
  bool may_skip_calls = false;

  auto key() const { return std::tie(caller, call, callee, goal, goal_binds, may_skip_calls); }
  bool operator==(const Gap&) const = default;
};

struct MissingFrame {
  const Routine* routine = nullptr;
  /// The address of the jump or call that left the routine. Unknown if several are possible.
  ElfAddress address;

  bool operator==(const MissingFrame&) const = default;
};

/// The functions that must have run in the gap, outermost first. Nothing if the code has no way
/// from the call to the callee.
std::optional<std::vector<MissingFrame>> missing_frames(ProgramCode& program, const Gap& gap);

/// One way in which control can pass from one node to another. Nodes are numbered from 0.
struct PathEdge {
  uint32_t from = 0;
  uint32_t to = 0;
  /// Which of `from`'s exits this is. An exit that may lead to several nodes has an edge to each.
  uint32_t exit = 0;
};

struct SharedStep {
  uint32_t node = 0;
  /// The exit by which the node was last left, if only one exit is possible.
  std::optional<uint32_t> exit;

  bool operator==(const SharedStep&) const = default;
};

/// The nodes that lie on every path from `start` to `goal`, in their order and without those two.
/// Nothing if there is no path.
std::optional<std::vector<SharedStep>> shared_path(std::span<const PathEdge> edges, uint32_t start,
                                                   uint32_t goal);

/// Finds the neighbours on a profile's stacks where the caller's call does not lead to the callee,
/// and the frames that belong between them. Each distinct pair is looked at once.
class GapFiller {
 public:
  GapFiller(const Profile& profile, ProgramCode& program, Sites& sites, const RecordedCalls& calls,
            WorkerPool& pool);

  /// Whether the stacks, or a good part of them, may come from frame pointers. `broken_chains` is
  /// the number of distinct roots that look like the end of a broken frame-pointer chain.
  bool suggests_frame_pointers(size_t broken_chains);

  /// Creates the locations of the missing frames. Call it once, before above().
  void fill(bool by_frame_pointers);

  /// The locations that are missing above a node of the recorded tree, outermost first. Nodes must
  /// be asked for in the order of their ids.
  std::span<const LocationId> above(StackId node);

 private:
  using PairId = Id<struct PairTag>;
  using Frames = std::optional<std::vector<MissingFrame>>;
  struct Pair {
    Gap gap;
    LocationId callee;
    std::vector<LocationId> missing;
  };

  void add(StackId id);
  Routine* main_in(ModuleCode* code);
  Routine* main_above(const StackNode& node);
  Routine* find_only_main();
  bool binds_lazily(const Site& site, const Routine* routine);
  void decode_targets(WorkerPool& pool);
  const Frames& frames_in(const Gap& gap);
  bool is_unlinked(LocationId location);

  const Profile& profile_;
  ProgramCode& program_;
  Sites& sites_;
  const RecordedCalls& calls_;
  IdVector<PairId, Pair> pairs_;
  /// By caller, callee and, under the start-up code, which program's `main`.
  absl::flat_hash_map<std::tuple<LocationId, LocationId, const Routine*>, PairId> pair_ids_;
  std::vector<std::pair<StackId, PairId>> nodes_;
  size_t nodes_passed_ = 0;
  absl::node_hash_map<Gap, Frames> frames_;
  absl::flat_hash_map<const ModuleCode*, Routine*> mains_;
  std::optional<Routine*> only_main_;
  absl::flat_hash_map<const ModuleCode*, bool> loaders_;
};

}  // namespace inlinegrind
