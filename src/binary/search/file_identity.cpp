#include "binary/search/file_identity.h"

#include <algorithm>

#include "binary/elf/build_id.h"
#include "binary/search/live_process.h"

namespace inlinegrind {
namespace {

bool was_replaced(const FileOrigin& file, const FileIdentity& recorded) {
  const struct stat& status = file.status;
  // Inode numbers compare only on one file system.
  if (recorded.inode == 0 || status.st_dev != recorded.device) return false;
  if (status.st_ino != recorded.inode) return true;
  // A rebuilt file often gets the inode number just freed, but with a new generation.
  return recorded.generation != 0 && file.generation &&
         *file.generation != static_cast<uint32_t>(recorded.generation);
}

/// A container has its own file at many a path. On the machine that recorded, the device alone does
/// not tell, since btrfs reports another than is mapped; overlays and FUSE may change the inode
/// too.
bool lay_elsewhere(const FileOrigin& file, const Module& module) {
  const FileIdentity& recorded = module.identity;
  return recorded.inode != 0 && file.status.st_dev != recorded.device &&
         file.status.st_ino != recorded.inode && is_this_machine(module.host) &&
         !file.has_virtual_inode;
}

}  // namespace

bool has_id_of_another_file(const Module& module) {
  if (!is_this_machine(module.host)) return false;
  const std::unique_ptr<ElfFile> file = ElfFile::open(module.path);
  if (!file || !same_build_id(file->build_id(), module.build_id)) return false;
  const FileOrigin& origin = *file->origin();
  return nanoseconds_of(origin.status.st_ctim) <= module.recorded_by &&
         (was_replaced(origin, module.identity) || lay_elsewhere(origin, module));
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
  if (const std::optional<FileOrigin>& origin = file.origin(); in_place && origin) {
    if (was_replaced(*origin, module.identity)) return "it was replaced since it ran";
    if (lay_elsewhere(*origin, module))
      return "what ran under this path lay on another file system, as in a container";
    if (module.recorded_by != 0 && nanoseconds_of(origin->status.st_mtim) > module.recorded_by)
      return "it was changed after the recording";
    // Another machine's file at the same path may be any build. A container that has a host name
    // of its own but shares the file shows it under the same device and inode.
    const bool is_same_inode = origin->status.st_dev == module.identity.device &&
                               origin->status.st_ino == module.identity.inode;
    if (!module.host.empty() && !is_this_machine(module.host) && !is_same_inode) {
      return fmt::format(
          "it was recorded on {} without a build id; if this is the same file, give --symfs /",
          module.host);
    }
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
