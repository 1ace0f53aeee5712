#pragma once

#include <string>
#include <vector>

#include "model/profile.h"
#include "passes/compare/runs.h"

namespace inlinegrind {

/// A line for each event: "cycles: 1,200 samples, 4,800,000 in all".
std::vector<std::string> describe_totals(const Profile& profile, const Runs& runs);

}  // namespace inlinegrind
