#pragma once

#include <string>
#include <vector>

#include "binary/binary_store.h"
#include "model/profile.h"

namespace inlinegrind {

/// A line for each event: "cycles: 1,200 samples, 4,800,000 in all".
std::vector<std::string> describe_totals(const Profile& profile);

/// Says what share of a symbolized profile is cut off, unresolved, without debug information or
/// unoptimized, with the worst modules and what to do.
void report_findings(const Profile& profile, BinaryStore& binaries, Diagnostics& diagnostics);

}  // namespace inlinegrind
