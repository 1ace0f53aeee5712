// Android's simpleperf writes perf.data with sections of its own, since the device's files are
// seldom at hand where the recording is read.
#pragma once

#include <map>

#include "base/containers/range_map.h"
#include "binary/binary_store.h"
#include "formats/perf_data/file/event_attributes.h"

namespace inlinegrind {

/// The symbols that were hit in one file.
struct SimpleperfFile {
  enum Type : uint64_t { kKernel, kKernelModule, kElf, kDex };
  struct Entry {
    uint64_t address = 0;
    uint64_t size = 0;
    std::string name;
  };

  /// By the offsets that locations have in a module with this placement.
  RangeMap<FileOffset, std::string_view> symbols_at(const Placement& placement) const;

  uint64_t type = kKernel;
  /// An address, and how far it lies into the file or, for a kernel module, into its memory.
  uint64_t first_address = 0;
  std::optional<uint64_t> first_offset;
  std::vector<Entry> entries;
};

/// By path.
using SimpleperfFiles = std::map<std::string, SimpleperfFile, std::less<>>;

/// The section "file", and "file2", which replaced it.
void read_simpleperf_files(ByteCursor section, SimpleperfFiles& files);
void read_simpleperf_file_messages(ByteCursor section, SimpleperfFiles& files);
/// Takes the events' names from the section "meta_info".
void read_simpleperf_event_names(ByteCursor section, EventTable& events);

/// Names the locations of these modules, unless a binary at hand has a symbol there.
void name_from_simpleperf(const std::map<ModuleId, const SimpleperfFile*>& modules,
                          Profile& profile, BinaryStore& binaries);

}  // namespace inlinegrind
