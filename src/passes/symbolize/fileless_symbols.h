#pragma once

#include <span>

#include "binary/binary_store.h"
#include "model/profile.h"

namespace inlinegrind {

/// Names for code that has no ELF file at hand: the kernel's, from kallsyms, and generated code,
/// from a perf-PID.map. Returns one frame for each of the module's `locations`, null where there is
/// no name. The functions belong to `owner`.
std::vector<FrameId> name_fileless_code(Profile& profile, BinaryStore& binaries,
                                        Diagnostics& diagnostics, ModuleId module, ModuleId owner,
                                        std::span<const LocationId> locations);

}  // namespace inlinegrind
