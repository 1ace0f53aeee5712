// Without a build id, only what the recording knew of a file tells the right one from a later
// build. pprof's tables have no place for that, so it travels in a comment that pprof does not
// show: "#module inode=64769,77,5 recorded_by=17 path=/opt/demo".
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "binary/binary_store.h"
#include "model/profile.h"

namespace inlinegrind {

/// The note for a module: its path, and whatever identifies its file.
std::string module_note(const Module& module);
/// Empty for any other text.
std::optional<Module> parse_module_note(std::string_view text);

/// Stores each binary's modification time in its module, to check sources against once it is gone.
void note_build_times(Profile& profile, const BinaryStore& binaries);

/// The notes that a later conversion needs: what identifies the file of unresolved code without a
/// build id, when code with lines was built, and a hidden kernel's anchor. `locations` are those
/// that are written. A module may get two notes, the one that identifies it first.
std::vector<std::string> notes_on_modules(const Profile& profile,
                                          std::span<const LocationId> locations);

}  // namespace inlinegrind
