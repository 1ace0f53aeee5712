#include "base/temporary_file.h"

#include <fcntl.h>

#include <array>
#include <atomic>
#include <cstdlib>

#include "base/error.h"

namespace inlinegrind {
namespace {

// A signal handler may take no lock, so the paths stand in fixed slots.
std::array<std::atomic<const char*>, 256> live_temporaries;

void exchange_slot(const char* from, const char* to) {
  for (auto& slot : live_temporaries) {
    const char* expected = from;
    if (slot.compare_exchange_strong(expected, to)) return;
  }
}

}  // namespace

// The name shares no prefix with a result: KCachegrind loads every file that extends a given name.
TemporaryFile::TemporaryFile(const std::string& directory)
    : path_(directory + "/.inlinegrind-XXXXXX") {
  exchange_slot(nullptr, path_.c_str());
  file_ = FileDescriptor(::mkostemp(path_.data(), O_CLOEXEC));
  if (!file_) {
    exchange_slot(path_.c_str(), nullptr);
    throw Error("cannot create a file in {}: {}", directory, errno_text());
  }
}

TemporaryFile::~TemporaryFile() {
  ::unlink(path_.c_str());
  exchange_slot(path_.c_str(), nullptr);
}

std::string TemporaryFile::default_directory() {
  const char* directory = std::getenv("TMPDIR");
  return directory != nullptr && *directory != '\0' ? directory : "/tmp";
}

void TemporaryFile::remove_all() {
  for (const auto& slot : live_temporaries) {
    if (const char* path = slot.load()) ::unlink(path);
  }
}

}  // namespace inlinegrind
