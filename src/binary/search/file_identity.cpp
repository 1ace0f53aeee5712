#include "binary/search/file_identity.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <filesystem>

#include "base/text/text.h"
#include "binary/search/running_system.h"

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

/// Whether the mapped file lay on another file system, as a container's files do. A different
/// device alone proves nothing, since btrfs reports another device than the kernel maps. Overlays
/// and FUSE may change the inode number too.
bool lay_elsewhere(const FileOrigin& file, const Module& module) {
  const FileIdentity& recorded = module.identity;
  return recorded.inode != 0 && file.status.st_dev != recorded.device &&
         file.status.st_ino != recorded.inode && is_this_machine(module.host) &&
         !file.has_virtual_inode;
}

// A perf map or jitdump is known only by a process id. Ids are used again, the files are never
// removed, and anyone may write to /tmp. So a file where the process would have left it must fit
// the process by its owner and its times. A copy that the user has put elsewhere has another owner
// and a later time, and can only be too old.

/// Allows for coarse clocks, and for the time that perf takes to start and to end.
constexpr int64_t kSlackNanos = 10'000'000'000;

/// The header holds the same id as the file's name, or 0.
bool is_dump_of_another_process(std::string_view name, std::string_view bytes) {
  constexpr size_t kPidOffset = 20;
  const bool is_little_endian = bytes.starts_with("DTiJ");
  if (!consume_prefix(name, "jit-") || !consume_suffix(name, ".dump") ||
      bytes.size() < kPidOffset + sizeof(uint32_t) ||
      !(is_little_endian || bytes.starts_with("JiTD")))
    return false;
  const bool swapped = is_little_endian != (std::endian::native == std::endian::little);
  const uint32_t pid = ByteCursor(bytes.substr(kPidOffset), swapped).u32();
  return pid != 0 && parse_number<uint32_t>(name).value_or(pid) != pid;
}

bool may_be_owner(const std::string& path, const struct stat& file, const Module& recorded) {
  if (file.st_uid == ::geteuid() || file.st_uid == 0) return true;
  if (!live_root(recorded).empty()) {
    struct stat process{};
    return ::stat(fmt::format("/proc/{}", recorded.process).c_str(), &process) == 0 &&
           process.st_uid == file.st_uid;
  }
  // Root may record any user's process, which is then seen to write its file while it is recorded.
  return (::geteuid() == 0 || !recorded.is_process_new) && recorded.recorded_from != 0 &&
         nanoseconds_of(file.st_mtim) >= recorded.recorded_from - kSlackNanos &&
         (recorded.recorded_by == 0 || creation_time(path) <= recorded.recorded_by);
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
  // The loader's first mapping may span the whole library, so only a mapping that starts inside the
  // file is compared.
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

std::string difference_from_process(const std::string& path, std::string_view bytes,
                                    const Module& recorded) {
  struct stat file{};
  if (::stat(path.c_str(), &file) != 0) return {};
  const int64_t written = nanoseconds_of(file.st_mtim);
  if (recorded.is_process_new && written + kSlackNanos < recorded.recorded_from)
    return "it is older than the process";
  if (is_dump_of_another_process(base_name(recorded.path), bytes))
    return "its header names another process";

  std::error_code ignored;
  if (!std::filesystem::equivalent(path, jit_path_of(recorded), ignored)) return {};
  constexpr std::string_view kRemedy = "; if it is the right one, copy it into a --debug-dir";
  // Only a jitdump is mapped, and so has its inode in the recording.
  const FileIdentity& mapped = recorded.identity;
  if (mapped.inode != 0 && mapped.device == file.st_dev && mapped.inode != file.st_ino)
    return fmt::format("it was replaced since the process wrote it{}", kRemedy);
  if (mapped.inode != file.st_ino && !may_be_owner(path, file, recorded))
    return fmt::format("it belongs to another user{}", kRemedy);
  if (recorded.is_process_new && recorded.recorded_by != 0 &&
      written - kSlackNanos > recorded.recorded_by && live_root(recorded).empty())
    return fmt::format("it was written after the recording{}", kRemedy);
  return {};
}

}  // namespace inlinegrind
