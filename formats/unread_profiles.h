// Profiles with a firm signature that no reader here understands.
#pragma once

#include <string_view>

namespace inlinegrind {

/// Throws an Error that names the format and a way on, if `head` starts such a profile. Call it
/// before asking the readers: OTLP would pass for pprof.
void refuse_unread_profile(std::string_view head);

}  // namespace inlinegrind
