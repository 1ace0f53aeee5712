#include "binary/search/file_identity.h"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <linux/magic.h>
#include <sys/vfs.h>
#include <algorithm>

#include "binary/elf/build_id.h"
#include "binary/search/live_process.h"

namespace inlinegrind {
namespace {

bool was_replaced(const ElfFile& file, const struct stat& status, const FileIdentity& recorded) {
  // Inode numbers compare only on one file system.
  if (recorded.inode == 0 || status.st_dev != recorded.device) return false;
  if (status.st_ino != recorded.inode) return true;
  // A rebuilt file often gets the inode number just freed, but with a new generation.
  long generation = 0;
  return recorded.generation != 0 &&
         ::ioctl(file.descriptor(), FS_IOC_GETVERSION, &generation) == 0 &&
         static_cast<uint32_t>(generation) != static_cast<uint32_t>(recorded.generation);
}

/// A container has its own file at many a path. On the machine that recorded, the device alone does
/// not tell, since btrfs reports another than is mapped; overlays and FUSE may change the inode
/// too.
bool lay_elsewhere(const ElfFile& file, const struct stat& status, const Module& module) {
  const FileIdentity& recorded = module.identity;
  struct statfs system{};
  return recorded.inode != 0 && status.st_dev != recorded.device &&
         status.st_ino != recorded.inode && is_this_machine(module.host) &&
         ::fstatfs(file.descriptor(), &system) == 0 && system.f_type != OVERLAYFS_SUPER_MAGIC &&
         system.f_type != FUSE_SUPER_MAGIC;
}

}  // namespace

bool has_id_of_another_file(const Module& module) {
  if (!is_this_machine(module.host)) return false;
  const std::unique_ptr<ElfFile> file = ElfFile::open(module.path);
  struct stat status{};
  return file && same_build_id(file->build_id(), module.build_id) &&
         ::fstat(file->descriptor(), &status) == 0 &&
         nanoseconds_of(status.st_ctim) <= module.recorded_by &&
         (was_replaced(*file, status, module.identity) || lay_elsewhere(*file, status, module));
}

bool has_mapped_size(const CodeSegment& segment, uint64_t size) {
  const auto pages_of = [&](uint64_t page) {
    return ((segment.range.end.value() + page - 1) / page - segment.range.begin.value() / page) *
           page;
  };
  return size == pages_of(kPageSize) || size == pages_of(4 * kPageSize) ||
         size == pages_of(16 * kPageSize);
}

std::string difference_from_recorded(const ElfFile& file, const Module& module, bool in_place) {
  if (!module.build_id.empty()) {
    if (same_build_id(file.build_id(), module.build_id)) return {};
    return fmt::format("its build id is {}, not {}",
                       file.build_id().empty() ? "missing" : file.build_id(), module.build_id);
  }
  struct stat status{};
  if (in_place && ::fstat(file.descriptor(), &status) == 0) {
    if (was_replaced(file, status, module.identity)) return "it was replaced since it ran";
    if (lay_elsewhere(file, status, module))
      return "what ran under this path lay on another file system, as in a container";
    if (module.recorded_by != 0 && nanoseconds_of(status.st_mtim) > module.recorded_by)
      return "it was changed after the recording";
  }
  // A first mapping may span the whole library, so only one that starts inside the file is telling.
  const auto& segments = file.code_segments();
  if (module.maps_segment && module.placement.offset != FileOffset(0) && file.has_code() &&
      std::none_of(segments.begin(), segments.end(), [&](const CodeSegment& segment) {
        return segment.offset - module.placement.offset < 16 * kPageSize &&
               has_mapped_size(segment, module.placement.size);
      })) {
    return "its code has another size or place than was mapped";
  }
  return {};
}

}  // namespace inlinegrind
