#pragma once

#include <string_view>

#include "model/profile.h"

namespace inlinegrind {

/// Removes recorded events that got no sample, such as perf's "dummy".
void drop_unsampled_events(Profile& profile);

/// Keeps one event with its sample count. "cycles" also finds "cycles:ppp" if that is the only
/// such event, and so does any other spelling of it. Throws Error if there is none.
void keep_only_event(Profile& profile, std::string_view name);

}  // namespace inlinegrind
