// The binaries of a profile that knows them only by their paths, as /proc/self/maps lists them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "replay/process/tasks.h"

namespace inlinegrind {

/// Modules of one path are one module unless their identities differ. This identity keeps a build
/// that has been replaced apart from today's, which another input may have run.
constexpr FileIdentity kReplacedBuild{.generation = 1};

/// The module for a file that ran before the time `recorded_by`, which is 0 if it is unknown.
Module module_recorded_by(std::string path, int64_t recorded_by);

/// Gives process 0 of `tasks` the mappings that `text` lists, in lines such as
/// "00400000-00401000 r-xp 00000000 08:01 1234 /opt/demo". Other lines are skipped. As gperftools
/// has it, "$build" in a path stands for the value of a "build=" line.
void read_process_maps(std::string_view text, int64_t recorded_by, Tasks& tasks);

}  // namespace inlinegrind
