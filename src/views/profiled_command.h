#pragma once

#include "model/profile.h"

namespace inlinegrind {

/// The profile's command, without the `perf record` and its options that may stand before it.
std::string_view profiled_command(const Profile& profile);

}  // namespace inlinegrind
