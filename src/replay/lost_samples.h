#pragma once

#include <string_view>

#include "base/diagnostics.h"
#include "model/cost_table.h"
#include "model/metadata.h"

namespace inlinegrind {

/// Counts the samples that perf says it lost as a loss, with the remedy.
void report_lost_samples(std::string_view input, Cost lost, Cost kept, Metadata& metadata,
                         Diagnostics& diagnostics);

}  // namespace inlinegrind
