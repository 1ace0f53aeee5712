// Decides whether a file on disk is the one that was recorded: by its build id if the recording has
// one, and otherwise by its inode, its times and the size of its code.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <ctime>
#include <string>
#include <string_view>

#include "binary/elf/elf_file.h"
#include "model/module.h"

namespace inlinegrind {

/// How `file` is seen to differ from the recorded `module`; empty if it is not.
/// `in_place` says that the file is at the recorded path, and so should be the very same file.
std::string difference_from_recorded(const ElfFile& file, const Module& module, bool in_place);

/// perf fills in its table of build ids at the end, from whatever file is then at each path. This
/// tells whether `module` thus got the id of another file than was mapped: of a later build, or of
/// the file outside a container that had its own. Module::recorded_by must be the true end of the
/// recording.
bool has_id_of_another_file(const Module& module);

inline int64_t nanoseconds_of(const timespec& time) {
  constexpr int64_t kPerSecond = 1'000'000'000;
  return time.tv_sec * kPerSecond + time.tv_nsec;
}

/// Whether the kernel would map the segment with this many bytes.
bool has_mapped_size(const CodeSegment& segment, uint64_t size);

// These times are in nanoseconds since the epoch, or 0 if they are not known.

inline int64_t modification_time(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 ? nanoseconds_of(status.st_mtim) : 0;
}

/// Of the file that was opened, though its path may lead to a later build by now.
inline int64_t modification_time(const ElfFile& file) {
  return file.origin() ? nanoseconds_of(file.origin()->status.st_mtim)
                       : modification_time(file.path());
}

inline int64_t creation_time(const std::string& path) {
  struct statx status{};
  if (::statx(AT_FDCWD, path.c_str(), 0, STATX_BTIME, &status) != 0) return 0;
  return nanoseconds_of({status.stx_btime.tv_sec, status.stx_btime.tv_nsec});
}

/// Why the perf map or jitdump at `path`, which holds `bytes`, cannot be the one that the recorded
/// process wrote. Empty if it can.
std::string difference_from_process(const std::string& path, std::string_view bytes,
                                    const Module& recorded);

}  // namespace inlinegrind
