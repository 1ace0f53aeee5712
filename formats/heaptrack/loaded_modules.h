// The binaries of heaptrack's raw data, which lists them as the dynamic loader knows them.
#pragma once

#include <string>
#include <vector>

#include "base/containers/range_map.h"
#include "formats/format.h"

namespace inlinegrind {

using LoadedFileId = Id<struct LoadedFileTag>;

struct LoadedSegment {
  LoadedFileId file;
  uint64_t bias = 0;
  /// How far its ELF addresses are likely to lie above its file offsets.
  uint64_t likely_shift = 0;
};

/// Turns run-time addresses into locations. The loader gives a load bias and the ELF addresses of
/// the segments, but no file offsets. So a binary is opened as soon as an address falls into it.
class LoadedModules {
 public:
  /// The recording had ended by `recorded_by`, which is 0 if that is unknown.
  LoadedModules(const ReadContext& context, int64_t recorded_by)
      : context_(context), recorded_by_(recorded_by) {}

  /// `segments` are all that are loaded, in the file's order.
  void load(const std::string& path, uint64_t bias, const std::vector<ElfRange>& segments);
  void unload_all() { loaded_ = {}; }

  LocationId locate_return_address(RuntimeAddress address);

 private:
  struct File {
    ModuleId module;
    std::vector<ElfRange> segments;
    /// Empty until it is needed, and null if the file is not at hand.
    std::optional<Binary*> binary;
  };

  Binary* open(File& file);

  const ReadContext& context_;
  int64_t recorded_by_;
  IdVector<LoadedFileId, File> files_;
  absl::flat_hash_map<std::string, LoadedFileId> by_path_;
  RangeMap<RuntimeAddress, LoadedSegment> loaded_;
};

}  // namespace inlinegrind
