#pragma once

// Weighs the names that `perf script` printed against a binary's, and names code without a binary.

#include <span>

#include "binary/binary_store.h"
#include "binary/source_frames.h"
#include "model/profile.h"

namespace inlinegrind {

/// Whether a location that was printed without a module is the function that `binary` has there.
/// perf drops the module of a function whose DWARF name is not its symbol's.
bool is_printed_function(const Profile& profile, const Location& location,
                         const Resolution& resolution, Binary& binary);

/// Whether the text has lines or inlined frames that the binary here lacks debug information for.
bool printed_says_more(const Profile& profile, const Location& location,
                       const Resolution& resolution);

/// Names for code that has no ELF file at hand: the kernel's, from kallsyms, and generated code,
/// from a perf-PID.map. Returns one frame for each of the module's `locations`, null where there is
/// no name. The functions belong to `owner`.
std::vector<FrameId> name_fileless_code(Profile& profile, BinaryStore& binaries,
                                        Diagnostics& diagnostics, ModuleId module, ModuleId owner,
                                        std::span<const LocationId> locations);

/// How a location that a binary has resolved was printed. `lines` is 0 for any other location.
struct PrintedAs {
  FileOffset address;
  uint32_t lines = 0;
  /// Further frames for which perf prints a line; see Resolution::joined_frames.
  uint32_t joined_frames = 0;
};

/// `perf script --inline` prints an inlined function that has no linkage name as a copy of its
/// outer function's line, which looks like recursion. Where an address always has as many lines as
/// the binary has frames there, this makes those lines one location again.
void merge_repeated_outer_frames(Profile& profile, const IdVector<LocationId, PrintedAs>& printed);

}  // namespace inlinegrind
