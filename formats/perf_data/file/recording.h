#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>
#include "base/containers/range_map.h"
#include "base/diagnostics.h"
#include "base/io/byte_cursor.h"
#include "base/io/input.h"
#include "binary/binary_store.h"
#include "binary/elf/elf_file.h"
#include "formats/perf_data/file/event_attributes.h"
#include "formats/perf_data/file/record_stream.h"
#include "model/profile.h"

namespace inlinegrind {

// Android's simpleperf writes perf.data with sections of its own, since the device's files are
// seldom at hand where the recording is read.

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

/// What a recording says of itself: in a file's header and feature sections, or in a pipe's
/// records.
struct Recording {
  /// Reads the header. For a pipe, that leaves the input at the first record.
  Recording(Input& input, Diagnostics& diagnostics);

  /// Takes in a record that perf wrote, if it describes the recording.
  void absorb(const Record& record);

  /// Whether the file grew while the samples were taken. Only then is `finished` the time when perf
  /// ended, and not that of a later copy.
  bool is_original() const {
    return sampled_span_ > 0 && created_ != 0 && finished - created_ >= sampled_span_;
  }

  /// Nanoseconds since the epoch at which perf began, or 0.
  int64_t began() const { return is_original() ? created_ : 0; }

  std::string name;
  bool swapped = false;
  /// The records are in this file and in data.N beside it.
  bool is_directory = false;
  /// The file ends before its header says, or perf was killed before it finished the header.
  bool is_cut_short = false;
  uint64_t data_begin = 0;
  uint64_t data_end = 0;
  /// Nanoseconds since the epoch, or 0.
  int64_t finished = 0;

  EventTable events;
  /// By path. Empty for a path that has several, since nothing says which mapping has which.
  std::map<std::string, std::string, std::less<>> build_ids;
  /// Some path is listed more than once, and so stood for more than one file.
  bool lists_a_path_twice = false;
  /// What was mapped before the recording began is written after the samples.
  bool describes_tasks_last = false;
  SimpleperfFiles simpleperf_files;
  std::string host;
  std::string kernel_build_id;
  std::string kernel_release;
  std::string command;
  Machine machine = Machine::kOther;

 private:
  void read_file_header(Input& input, Diagnostics& diagnostics);
  void read_features(const Input& input, ByteCursor bits);
  void read_feature(uint64_t feature, ByteCursor section);
  void read_build_id(uint16_t misc, ByteCursor body);
  void read_event_names(ByteCursor section);
  void read_command(ByteCursor section);

  int64_t created_ = 0;
  /// From the first sample to the last, or 0.
  int64_t sampled_span_ = 0;
};

}  // namespace inlinegrind
