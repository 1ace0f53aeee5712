#pragma once

#include <string>
#include <vector>

#include "model/names.h"
#include "views/noise.h"

namespace inlinegrind {

/// What --fail-above has to say of a comparison, in printable lines. None if it passes.
std::vector<std::string> gate_failures(const Profile& profile, const Measure& measure,
                                       const Noise& noise, double limit_percent, NameStyle style);

}  // namespace inlinegrind
