#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/output_requests.h"
#include "passes/filter.h"

namespace inlinegrind {

/// What one run is to do.
struct Settings {
  /// Throws UsageError.
  Settings(const OptionValues& options, const std::vector<std::string>& operands);

  std::vector<std::string> inputs;
  std::string base;
  /// Not empty with --record.
  std::vector<std::string> command;
  std::vector<std::string> perf_arguments;
  std::vector<OutputRequest> outputs;

  bool use_binaries = true;
  bool repairs = true;
  SearchPaths search;
  Selection selection;
  std::string event;
  StackFilter filter;
  bool normalize = false;
  NamePolicy names;
  Weight weight = Weight::kPeriod;

  size_t jobs = 1;
  /// What --open shows.
  std::optional<OutputRequest> opened;
  bool quiet = false;
  bool strict = false;
  /// In percent.
  double tolerance = 0;
  bool timings = false;
};

}  // namespace inlinegrind
