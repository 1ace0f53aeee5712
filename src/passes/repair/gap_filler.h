#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "base/worker_pool.h"
#include "passes/repair/missing_frames.h"
#include "passes/repair/recorded_calls.h"

namespace inlinegrind {

/// Finds the neighbours on a profile's stacks where the caller's call does not lead to the callee,
/// and the frames that belong between them. Each distinct pair is looked at once.
class GapFiller {
 public:
  GapFiller(const Profile& profile, ProgramCode& program, Sites& sites, const RecordedCalls& calls,
            WorkerPool& pool);

  /// Whether the stacks, or a good part of them, may come from frame pointers. `broken_chains`
  /// counts the distinct roots that speak for it.
  bool suggests_frame_pointers(size_t broken_chains);

  /// Makes the locations. Call once, before above().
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
