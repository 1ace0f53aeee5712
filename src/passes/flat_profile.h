#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/profile.h"
#include "model/selection.h"
#include "model/stack_builder.h"

// The tables of pprof's profile.proto, which pprof files and our XML both spell out.
namespace inlinegrind {

struct FlatMapping {
  uint64_t id = 0;
  uint64_t start = 0;
  uint64_t limit = 0;
  uint64_t file_offset = 0;
  std::string filename;
  std::string build_id;
  bool has_functions = false;
  bool has_filenames = false;
  bool has_line_numbers = false;
  bool has_inline_frames = false;
};

struct FlatFunction {
  uint64_t id = 0;
  std::string_view name;
  std::string_view system_name;
  std::string_view filename;
  int64_t start_line = 0;
};

struct FlatLine {
  uint64_t function_id = 0;
  int64_t line = 0;
};

struct FlatLocation {
  uint64_t id = 0;
  uint64_t mapping_id = 0;
  uint64_t address = 0;
  /// Innermost first.
  std::vector<FlatLine> lines;
};

struct FlatLabel {
  std::string_view key;
  /// If this is empty, the label is a number.
  std::string_view text;
  int64_t number = 0;
  std::string_view unit;
};

struct FlatSample {
  /// Leaf first.
  std::vector<uint64_t> location_ids;
  std::vector<int64_t> values;
  std::vector<FlatLabel> labels;
};

/// Everything but the samples, which are streamed.
struct FlatTables {
  Metadata metadata;
  std::vector<Event> sample_types;
  std::vector<FlatMapping> mappings;
  std::vector<FlatFunction> functions;
  std::vector<FlatLocation> locations;
};

constexpr std::string_view kThreadLabel = "thread";
constexpr std::string_view kPidLabel = "pid";
constexpr std::string_view kTidLabel = "tid";

/// A symbolized profile with stacks, as tables. With a baseline, values are differences.
class FlatExport {
 public:
  explicit FlatExport(const Profile& profile);

  const FlatTables& tables() const { return tables_; }
  void for_each_sample(const std::function<void(const FlatSample&)>& visit) const;

 private:
  void add_location(LocationId id);
  uint64_t add_function(FunctionId id, StringId file);
  void order_mappings();

  const Profile& profile_;
  FlatTables tables_;
  IdVector<LocationId, uint64_t> location_ids_;
  absl::flat_hash_map<std::tuple<ModuleId, uint64_t, FrameId>, uint64_t> distinct_locations_;
  absl::flat_hash_map<std::pair<FunctionId, StringId>, uint64_t> function_ids_;
  absl::flat_hash_map<std::pair<ModuleId, uint64_t>, uint64_t> mapping_ids_;
};

/// Adds tables and samples to a profile. Throws Error where an id refers to nothing.
class FlatImport {
 public:
  /// `tables` must outlive this.
  FlatImport(const FlatTables& tables, Profile& profile, const Selection& selection);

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
  absl::flat_hash_map<uint64_t, const FlatFunction*> functions_;
  struct KnownLocation {
    const FlatLocation* flat = nullptr;
    LocationId as_leaf;
    LocationId as_caller;
  };
  absl::flat_hash_map<uint64_t, KnownLocation> locations_;
  std::vector<LocationId> stack_;
};

}  // namespace inlinegrind
