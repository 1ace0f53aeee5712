// What the process knows of the files that it has read, so that no output replaces one, and so that
// none changes unnoticed while it is mapped.
#pragma once

#include <atomic>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>

namespace inlinegrind {

/// A regular file, by whatever name or link it is reached.
struct FileKey {
  uint64_t device = 0;
  uint64_t inode = 0;

  /// Empty unless there is a regular file.
  static std::optional<FileKey> of(const std::string& path);
  static std::optional<FileKey> of(int descriptor);

  auto operator<=>(const FileKey&) const = default;
};

/// Both are thread-safe.
void note_as_read(int descriptor);
bool was_read(const FileKey& file);

/// Watches a mapped file for being rewritten in place, as `cp` does. A file that is only replaced
/// by a new one, as linkers do, stays readable. The descriptor must outlive the watch. Where it is
/// negative, the file is watched by its path.
class RewriteWatch {
 public:
  RewriteWatch(int descriptor, const std::string& path);
  RewriteWatch(const RewriteWatch&) = delete;
  RewriteWatch& operator=(const RewriteWatch&) = delete;
  ~RewriteWatch();

  /// The error message for a watched file that has changed, or null. Safe in a signal handler.
  static const char* complaint();
  /// Throws that error.
  static void check();

 private:
  struct Entry;

  static std::atomic<Entry*> newest;
  Entry* entry_;
};

}  // namespace inlinegrind
