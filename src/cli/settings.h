#pragma once

#include <string>
#include <vector>

#include "cli/arguments.h"
#include "cli/output_requests.h"

namespace inlinegrind {

/// What one run is to do.
struct Settings {
  /// Throws UsageError.
  explicit Settings(const Arguments& arguments);

  std::vector<std::string> inputs;
  std::string base;
  /// Not empty with --record.
  std::vector<std::string> command;
  std::vector<std::string> perf_arguments;
  std::vector<OutputRequest> outputs;

  bool use_binaries = true;
  SearchPaths search;
  Selection selection;
  std::string event;
  StackFilter filter;
  bool normalize = false;
  bool short_names = false;
  WriteOptions write;

  size_t jobs = 1;
  /// What --open shows; else empty.
  std::string file_to_open;
  bool quiet = false;
  bool strict = false;
  bool timings = false;
};

}  // namespace inlinegrind
