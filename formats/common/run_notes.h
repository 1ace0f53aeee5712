// The comments by which a pprof or XML file says that it holds several runs, and how each one went:
//
//   Runs: 5, told apart by the label run
//   Run 2: Lost samples: 30 of 1000
#pragma once

#include <map>
#include <optional>

#include "model/metadata.h"

namespace inlinegrind {

/// By the number in the samples' label, which starts at 1.
using NotedRuns = std::map<int64_t, RunOutcome>;

/// Adds the comments for `metadata.runs`. Throws Error if there are more than a file may hold.
void add_run_notes(Metadata& metadata);

/// Removes those comments. Null if they are not there, and the file is one run.
std::optional<NotedRuns> take_run_notes(Metadata& metadata);

void check_run_count(size_t runs);

}  // namespace inlinegrind
