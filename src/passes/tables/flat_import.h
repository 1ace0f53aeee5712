#pragma once

#include "model/selection.h"
#include "model/stack_builder.h"
#include "passes/tables/flat_tables.h"

namespace inlinegrind {

/// Adds tables and samples to a profile. Throws Error where an id refers to nothing.
class FlatImport {
 public:
  /// `tables` must outlive this.
  FlatImport(const FlatTables& tables, Profile& profile, const Selection& selection, Side side);

  void add(const FlatSample& sample);

 private:
  LocationId location_of(uint64_t id, bool is_caller);
  Location convert(const FlatLocation& flat, bool is_caller);
  Labels labels_of(const FlatSample& sample);

  Profile& profile_;
  const Selection& selection_;
  StackBuilder stacks_;
  std::vector<EventId> events_;
  absl::flat_hash_map<uint64_t, std::pair<ModuleId, Placement>> mappings_;
  struct KnownFunction {
    const FlatFunction* home = nullptr;
    /// Where this entry's lines are.
    std::string_view file;
  };
  absl::flat_hash_map<uint64_t, KnownFunction> functions_;
  struct KnownLocation {
    const FlatLocation* flat = nullptr;
    LocationId as_leaf;
    LocationId as_caller;
  };
  absl::flat_hash_map<uint64_t, KnownLocation> locations_;
  std::vector<LocationId> stack_;
};

}  // namespace inlinegrind
