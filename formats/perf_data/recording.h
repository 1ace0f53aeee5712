#pragma once

#include <map>
#include <string>

#include "base/diagnostics.h"
#include "base/input.h"
#include "binary/elf/elf_file.h"
#include "formats/perf_data/event_attributes.h"
#include "formats/perf_data/record.h"

namespace inlinegrind {

/// What a recording says of itself: in a file's header and feature sections, or in a pipe's
/// records.
struct Recording {
  /// Reads the header. For a pipe, that leaves the input at the first record.
  Recording(Input& input, Diagnostics& diagnostics);

  /// Takes in a record that perf wrote, if it describes the recording.
  void absorb(const Record& record);

  std::string name;
  bool swapped = false;
  bool is_pipe = false;
  /// The records are in this file and in data.N beside it.
  bool is_directory = false;
  /// The file ends before its header says, or perf was killed before it finished the header.
  bool is_cut_short = false;
  uint64_t data_begin = 0;
  uint64_t data_end = 0;
  /// Nanoseconds since the epoch, or 0.
  int64_t finished = 0;

  EventTable events;
  /// By path.
  std::map<std::string, std::string, std::less<>> build_ids;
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
};

}  // namespace inlinegrind
