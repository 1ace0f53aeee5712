#pragma once

#include "base/containers/number_map.h"
#include "formats/common/flat_tables.h"
#include "formats/common/run_notes.h"
#include "model/sample_batch.h"

namespace inlinegrind {

/// Adds tables and samples to a profile. Throws Error where an id refers to nothing.
class FlatImport {
 public:
  /// `tables` must outlive this.
  FlatImport(const FlatTables& tables, ProfileBuilder& builder);

  void add(const FlatSample& sample);
  /// Call it after the last sample.
  void finish();

 private:
  struct KnownFunction {
    const FlatFunction* home = nullptr;
    /// The file in which this entry's lines are.
    std::string_view file;
    /// The module and frame that it was last converted for. Most functions are in only one module.
    ModuleId module;
    Frame frame;

    bool is_defined() const { return home != nullptr; }
  };
  struct KnownLocation {
    const FlatLocation* flat = nullptr;
    LocationId as_leaf;
    LocationId as_caller;
    uint64_t frames = 0;
    uint64_t name_bytes = 0;

    bool is_defined() const { return flat != nullptr; }
  };
  struct KnownMapping {
    ModuleId module;
    Placement placement;

    bool is_defined() const { return static_cast<bool>(module); }
  };

  void add_mappings(const FlatTables& tables);
  void read_stack(const FlatSample& sample);
  void charge_new_stacks();
  Location convert(KnownLocation& known, bool is_caller);
  /// A frame with a function and a file, but no line. The function is null if it has no name.
  Frame frame_of(uint64_t function_id, ModuleId module);
  Labels labels_of(const FlatSample& sample);
  RunId run_numbered(int64_t number);
  StringId intern(std::string_view text);

  Profile& profile_;
  ProfileBuilder& builder_;
  ExpansionBudget& budget_;
  std::vector<EventId> events_;
  std::optional<SampleBatch> samples_;
  std::optional<NotedRuns> noted_runs_;
  /// Only the runs that have samples count, since pprof may have filtered out the others.
  absl::flat_hash_map<int64_t, RunId> runs_;
  NumberMap<KnownMapping> mappings_;
  NumberMap<KnownFunction> functions_;
  NumberMap<KnownLocation> locations_;
  std::vector<LocationId> stack_;
  /// How many frames each location has, and how many nodes of the tree the budget knows of.
  IdVector<LocationId, uint16_t> frames_at_;
  size_t charged_stacks_;
};

}  // namespace inlinegrind
