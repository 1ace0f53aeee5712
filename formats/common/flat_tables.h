#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/profile.h"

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

/// A line has no file of its own. So a function with lines in other files has an entry for each,
/// without a start line, right after its own.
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
  int64_t column = 0;
};

struct FlatLocation {
  uint64_t id = 0;
  uint64_t mapping_id = 0;
  uint64_t address = 0;
  /// Innermost first.
  std::vector<FlatLine> lines;
  bool is_folded = false;
  /// Only XML has this.
  bool is_restored = false;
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
constexpr std::string_view kProgramLabel = "program";
constexpr std::string_view kArgumentsLabel = "file_arguments";
/// It has this meaning only in a file with the comments of run_notes.h.
constexpr std::string_view kRunLabel = "run";

}  // namespace inlinegrind
