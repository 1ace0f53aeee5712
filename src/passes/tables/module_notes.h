// Without a build id, only what the recording knew of a file tells the right one from a later
// build. pprof's tables have no place for that, so it travels in a comment that pprof does not
// show: "#module inode=64769,77,5 recorded_by=17 path=/opt/demo".
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/profile.h"

namespace inlinegrind {

/// Holds the path and all that identifies the file, which may be nothing.
std::string module_note(const Module& module);
/// Empty for any other text.
std::optional<Module> parse_module_note(std::string_view text);

/// A note for each module that has unresolved code and no build id. Where nothing could tell its
/// file from another, the note calls it deleted, so that the code stays unresolved.
std::vector<std::string> notes_on_unresolved_modules(const Profile& profile);

}  // namespace inlinegrind
