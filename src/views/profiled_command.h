// The command line that a profile shows, and how to keep its arguments private.
#pragma once

#include "model/profile.h"

namespace inlinegrind {

/// The profile's command, without the `perf record` and its options that may stand before it.
std::string_view profiled_command(const Profile& profile);

/// The profile's metadata with a command that is only the program, and without the comments that
/// may hold its arguments.
Metadata without_arguments(const Profile& profile);

}  // namespace inlinegrind
