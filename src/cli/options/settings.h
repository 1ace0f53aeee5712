#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/options/output_requests.h"
#include "model/selection.h"
#include "passes/filters/filter.h"
#include "record/recorder.h"

namespace inlinegrind {

/// What one run is to do, as the command line says it, checked for contradictions.
struct Settings {
  /// Throws UsageError.
  Settings(const OptionValues& options, const std::vector<std::string>& operands);

  /// Whether the summary or any output says what was lost and repaired.
  bool reports_losses() const;
  bool draws_progress() const;

  /// As they were given, for the readers that declare options of their own.
  OptionValues given;
  std::vector<std::string> inputs;
  /// Each is one run of the baseline.
  std::vector<std::string> bases;
  /// If this is set, there are no `inputs`.
  std::optional<RecordRequest> recording;
  std::vector<OutputRequest> outputs;

  bool use_binaries = true;
  SearchPaths search;
  ReplayOptions replay;
  /// Its `from` and `to` are unset, because `span` may give other times in each input.
  Selection selection;
  std::optional<TimeSpan> span;
  std::string event;
  StackFilter filter;
  bool merges_threads = false;
  bool inputs_are_runs = false;
  bool normalize = false;
  /// In percent.
  std::optional<double> fail_above;
  NamePolicy names;
  NameStyle style_in_messages = NameStyle::kReadable;
  Weight weight = Weight::kPeriod;
  bool shows_arguments = false;

  size_t jobs = 1;
  /// The output that --open shows.
  std::optional<size_t> opened;
  /// Options that were given and change nothing, each with the reason.
  std::vector<std::string> idle_options;
  bool pages = true;
  bool quiet = false;
  bool strict = false;
  /// In percent.
  double tolerance = 0;
  bool timings = false;
};

}  // namespace inlinegrind
