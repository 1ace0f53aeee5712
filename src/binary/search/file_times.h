#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <string>

#include "binary/search/file_identity.h"

// All are in nanoseconds since the epoch, or 0 if they are not known.
namespace inlinegrind {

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

}  // namespace inlinegrind
