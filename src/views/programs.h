// Which executable each sample's process was running.
#pragma once

#include <string_view>

#include "model/profile.h"

namespace inlinegrind {

/// For each sample, the executable's path. Where nothing tells that, as for a kernel thread, it is
/// the name of the process, and without even that it is empty.
IdVector<SampleId, std::string_view> programs_of(const Profile& profile);

}  // namespace inlinegrind
