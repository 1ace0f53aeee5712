// Turns mmap records into modules, and decides which build id each one gets.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>
#include <string>

#include "formats/format.h"
#include "formats/perf_data/file/recording.h"
#include "replay/process/tasks.h"

namespace inlinegrind {

/// Applies mmap records, with what the rest of the recording tells of their files.
class MappingRecords {
 public:
  MappingRecords(const Recording& recording, const ReadContext& context, Tasks& tasks);

  /// Takes note of any record as soon as it is read, in whatever order.
  void look_ahead(const Record& record);
  /// Whether a record maps neither code nor any part of a binary. What apply() does with such a
  /// record does not depend on how far look_ahead() has come.
  bool maps_plain_data(const Record& record) const;
  /// Throws Error if the record is damaged.
  void apply(const Record& record);
  /// Applies the symbols that the recording itself holds.
  void finish() { name_from_simpleperf(with_symbols_, context_.profile, context_.binaries); }

 private:
  struct Seen {
    uint64_t time = 0;
    FileIdentity identity;
  };
  using PathOnDevice = std::pair<std::string, uint64_t>;

  MapEvent decode(const Record& record) const;
  std::string listed_build_id(const Module& module);
  bool is_listed_for_another(const Module& listed);

  const Recording& recording_;
  const ReadContext& context_;
  Tasks& tasks_;
  /// When a recording that is being made began, or 0.
  int64_t live_since_ = 0;
  absl::flat_hash_map<PathOnDevice, Seen> newest_;
  absl::flat_hash_map<PathOnDevice, FileIdentity> given_the_id_;
  absl::flat_hash_map<std::pair<std::string, FileIdentity>, bool> listed_for_another_;
  std::map<ModuleId, const SimpleperfFile*> with_symbols_;
};

}  // namespace inlinegrind
