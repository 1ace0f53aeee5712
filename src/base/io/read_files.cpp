#include "base/io/read_files.h"

#include <sys/stat.h>

#include <mutex>
#include <set>

#include "base/error.h"
#include "base/text/wording.h"

namespace inlinegrind {
namespace {

std::mutex read_files_mutex;
std::set<FileKey> read_files;

std::optional<FileKey> key_in(const struct stat& status) {
  if (!S_ISREG(status.st_mode)) return std::nullopt;
  return FileKey{status.st_dev, status.st_ino};
}

}  // namespace

std::optional<FileKey> FileKey::of(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 ? key_in(status) : std::nullopt;
}

std::optional<FileKey> FileKey::of(int descriptor) {
  struct stat status{};
  return ::fstat(descriptor, &status) == 0 ? key_in(status) : std::nullopt;
}

void note_as_read(int descriptor) {
  const std::lock_guard lock(read_files_mutex);
  if (const std::optional<FileKey> key = FileKey::of(descriptor)) read_files.insert(*key);
}

bool was_read(const FileKey& file) {
  const std::lock_guard lock(read_files_mutex);
  return read_files.contains(file);
}

/// A signal handler may take no lock, so entries never leave the list. One whose watch has ended is
/// used again, so that reading many files one by one does not lengthen it.
struct RewriteWatch::Entry {
  static constexpr int kByPath = -1;
  static constexpr int kFree = -2;
  static constexpr int kBeingFilled = -3;

  std::atomic<int> descriptor = kBeingFilled;
  std::string path;
  std::string complaint;
  struct stat at_first{};
  Entry* older = nullptr;

  bool claim() {
    int expected = kFree;
    return descriptor == kFree && descriptor.compare_exchange_strong(expected, kBeingFilled);
  }

  bool look_at(int file, struct stat& status) const {
    return (file == kByPath ? ::stat(path.c_str(), &status) : ::fstat(file, &status)) == 0;
  }

  bool has_changed() const {
    struct stat now{};
    return look_at(descriptor, now) && key_in(now) == key_in(at_first) &&
           (now.st_size != at_first.st_size || now.st_mtim.tv_sec != at_first.st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != at_first.st_mtim.tv_nsec);
  }
};

std::atomic<RewriteWatch::Entry*> RewriteWatch::newest = nullptr;

RewriteWatch::RewriteWatch(int descriptor, const std::string& path) : entry_(newest) {
  while (entry_ != nullptr && !entry_->claim()) entry_ = entry_->older;
  if (entry_ == nullptr) {
    entry_ = new Entry;
    while (!newest.compare_exchange_weak(entry_->older, entry_)) {
    }
  }
  entry_->complaint = printable(path) + ": the file was rewritten while it was being read";
  entry_->path = path;
  entry_->look_at(descriptor, entry_->at_first);
  entry_->descriptor = descriptor;
}

RewriteWatch::~RewriteWatch() { entry_->descriptor = Entry::kFree; }

const char* RewriteWatch::complaint() {
  for (const Entry* entry = newest; entry != nullptr; entry = entry->older) {
    if (entry->has_changed()) return entry->complaint.c_str();
  }
  return nullptr;
}

void RewriteWatch::check() {
  if (const char* message = complaint()) throw Error("{}", message);
}

}  // namespace inlinegrind
