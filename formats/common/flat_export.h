#pragma once

#include <functional>

#include "formats/common/flat_tables.h"

namespace inlinegrind {

/// A symbolized profile with stacks, as tables. With a baseline, values are differences.
class FlatExport {
 public:
  explicit FlatExport(const Profile& profile);

  const FlatTables& tables() const { return tables_; }
  void for_each_sample(const std::function<void(const FlatSample&)>& visit) const;

 private:
  void add_location(LocationId id);
  uint64_t add_function(FunctionId id, StringId file);
  void set_labels(const Labels& labels, FlatSample& flat) const;
  void order_functions();
  void order_mappings();

  const Profile& profile_;
  FlatTables tables_;
  IdVector<LocationId, uint64_t> location_ids_;
  absl::flat_hash_map<std::tuple<ModuleId, uint64_t, FrameId, bool, bool>, uint64_t>
      distinct_locations_;
  absl::flat_hash_map<std::pair<FunctionId, StringId>, uint64_t> function_ids_;
  /// Maps the entry for a function's lines in another file to the function's own entry.
  absl::flat_hash_map<uint64_t, uint64_t> homes_;
  absl::flat_hash_map<std::pair<ModuleId, uint64_t>, uint64_t> mapping_ids_;
};

}  // namespace inlinegrind
