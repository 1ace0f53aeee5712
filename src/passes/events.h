#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/profile.h"

namespace inlinegrind {

/// Removes recorded events that got no sample, such as perf's "dummy".
void drop_unsampled_events(Profile& profile);

/// Keeps one event with its sample count. "cycles" also finds "cycles:ppp" if that is the only
/// such event. Throws Error if there is none.
void keep_only_event(Profile& profile, std::string_view name);

/// A line for each event: "cycles: 1,200 samples, 4,800,000 in all".
std::vector<std::string> describe_totals(const Profile& profile, size_t base_runs);

}  // namespace inlinegrind
