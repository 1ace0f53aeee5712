// The header and the feature sections of perf.data: events, build ids, machine and command line.
#pragma once

#include <map>
#include <string>

#include "base/io/input.h"
#include "binary/arch/arch.h"
#include "formats/perf_data/file/record_stream.h"
#include "formats/perf_data/file/simpleperf.h"
#include "model/provenance.h"

namespace inlinegrind {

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
  int64_t began() const {
    if (noted_start_ != 0) return noted_start_;
    return is_original() ? created_ : 0;
  }

  /// For a pipe, it is complete only when all records have been absorbed.
  Provenance provenance() const;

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
  /// The StartFlags of a recording that inlinegrind made.
  uint64_t start_flags = 0;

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
  /// The kernel's. Known only if its stacks can be unwound.
  const Arch* machine = &kUnknownArch;

 private:
  void read_file_header(Input& input, Diagnostics& diagnostics);
  void read_features(const Input& input, ByteCursor bits);
  void read_feature(uint64_t feature, ByteCursor section);
  void read_build_id(uint16_t misc, ByteCursor body);
  void read_event_names(ByteCursor section);
  void read_command(ByteCursor section);

  Provenance provenance_;
  /// The time of day at which the recorder noted its clock, or 0.
  int64_t clock_noted_ = 0;
  int64_t noted_start_ = 0;
  int64_t created_ = 0;
  /// From the first sample to the last, or 0.
  int64_t sampled_span_ = 0;
};

}  // namespace inlinegrind
