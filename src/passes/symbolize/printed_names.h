// Weighs the names that perf script printed against those that a binary gives.
#pragma once

#include "binary/binary.h"
#include "binary/source_frames.h"
#include "model/profile.h"

namespace inlinegrind {

/// Whether a location that was printed without a module is the function that `binary` has there.
/// perf drops the module of a function whose DWARF name is not its symbol's.
bool is_printed_function(const Profile& profile, const Location& location,
                         const Resolution& resolution, Binary& binary);

/// The machine that printed the text may have had debug information that this one lacks.
bool printed_says_more(const Profile& profile, const Location& location,
                       const Resolution& resolution);

}  // namespace inlinegrind
