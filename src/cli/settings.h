#pragma once

#include <string>
#include <vector>

#include "cli/arguments.h"
#include "formats/registry.h"

namespace inlinegrind {

struct OutputRequest {
  const Format* format = nullptr;
  std::string path;
  /// The name was chosen here, and so is printed.
  bool is_default = false;
};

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
  bool open = false;
  bool quiet = false;
  bool strict = false;
  bool timings = false;
};

}  // namespace inlinegrind
