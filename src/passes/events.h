#pragma once

#include <string_view>

#include "base/diagnostics.h"
#include "model/profile.h"

namespace inlinegrind {

/// Removes recorded events that got no sample, such as perf's "dummy".
void drop_unsampled_events(Profile& profile);

/// If the default event has no cost, makes one that has the default, in the same unit if possible.
void show_event_with_cost(Profile& profile, Diagnostics& diagnostics);

/// Keeps one event with its sample count. "cycles" also finds "cycles:ppp" if that is the only
/// such event, and so does any other spelling of it. Throws Error if there is none.
void keep_only_event(Profile& profile, std::string_view name);

}  // namespace inlinegrind
