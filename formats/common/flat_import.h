#pragma once

#include "formats/common/flat_tables.h"
#include "formats/common/run_notes.h"
#include "model/profile_builder.h"

namespace inlinegrind {

/// Adds tables and samples to a profile. Throws Error where an id refers to nothing.
class FlatImport {
 public:
  /// `tables` must outlive this.
  FlatImport(const FlatTables& tables, ProfileBuilder& builder);

  void add(const FlatSample& sample);

 private:
  struct KnownFunction {
    const FlatFunction* home = nullptr;
    /// The file in which this entry's lines are.
    std::string_view file;
    /// The module and frame that it was last converted for. Most functions are in only one module.
    ModuleId module;
    Frame frame;
  };
  struct KnownLocation {
    const FlatLocation* flat = nullptr;
    LocationId as_leaf;
    LocationId as_caller;
    uint64_t name_bytes = 0;

    uint64_t frames() const { return std::max<uint64_t>(flat->lines.size(), 1); }
  };

  void add_mappings(const FlatTables& tables);
  StackId stack_of(const FlatSample& sample);
  Location convert(KnownLocation& known, bool is_caller);
  /// A frame with a function and a file, but no line. The function is null if it has no name.
  Frame frame_of(uint64_t function_id, ModuleId module);
  Labels labels_of(const FlatSample& sample);
  RunId run_numbered(int64_t number);
  StringId intern(std::string_view text);

  Profile& profile_;
  ProfileBuilder& builder_;
  ExpansionBudget& budget_;
  StackBuilder stacks_;
  std::vector<EventId> events_;
  std::optional<NotedRuns> noted_runs_;
  /// Only the runs that have samples count, since pprof may have filtered out the others.
  absl::flat_hash_map<int64_t, RunId> runs_;
  absl::flat_hash_map<uint64_t, std::pair<ModuleId, Placement>> mappings_;
  absl::flat_hash_map<uint64_t, KnownFunction> functions_;
  absl::flat_hash_map<uint64_t, KnownLocation> locations_;
  std::vector<LocationId> stack_;
  /// For each of `stack_`, how many frames there are from the leaf up to it.
  std::vector<uint64_t> frames_below_;
};

}  // namespace inlinegrind
