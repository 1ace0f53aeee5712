// A perf map or jitdump is known only by a process id. Ids are used again, the files are never
// removed, and anyone may write to /tmp. So a file where the process would have left it must fit
// the process by its owner and its times. A copy that the user has put elsewhere has another owner
// and a later time, and can only be too old.
#include "binary/search/jit_identity.h"

#include <fmt/format.h>
#include <unistd.h>

#include <bit>
#include <filesystem>

#include "base/byte_cursor.h"
#include "base/text.h"
#include "binary/search/file_times.h"
#include "binary/search/live_process.h"

namespace inlinegrind {
namespace {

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
