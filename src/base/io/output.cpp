#include "base/io/output.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <array>
#include <atomic>
#include <cstdio>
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

[[noreturn]] void fail_to_write(std::string_view name) {
  throw Error("{}: cannot write: {}", name, errno_text());
}

mode_t new_file_mode() {
  const mode_t mask = ::umask(0);
  ::umask(mask);
  return 0666 & ~mask;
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

std::filesystem::path link_target(std::filesystem::path path) {
  constexpr int kMostLinks = 40;
  std::error_code error;
  for (int links = 0; links < kMostLinks && std::filesystem::is_symlink(path, error); ++links) {
    path = path.parent_path() / std::filesystem::read_symlink(path, error);
  }
  return path;
}

void write_fully(int fd, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(fd, bytes.data(), bytes.size()));
    if (count < 0) fail_to_write(name);
    bytes.remove_prefix(static_cast<size_t>(count));
  }
}

Output::Output(const std::string& path) : name_(path) {
  struct stat status{};
  const bool exists = ::stat(path.c_str(), &status) == 0;
  if (is_standard_output(path)) {
    name_ = "standard output";
    file_ = FileDescriptor(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  } else if (exists && !S_ISREG(status.st_mode)) {
    file_ = FileDescriptor(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
  } else if (!exists || ::access(path.c_str(), W_OK) == 0) {
    const std::filesystem::path target = link_target(path);
    target_ = target;
    try {
      staging_ =
          std::make_unique<TemporaryFile>(target.has_parent_path() ? target.parent_path() : ".");
    } catch (Error& error) {
      error.add_place(name_);
      throw;
    }
    file_ = staging_->take_descriptor();
    ::fchmod(file_.get(), exists ? status.st_mode & 0777 : new_file_mode());
  }
  if (!file_) fail_to_write(name_);
}

size_t Output::terminal_width() const {
  constexpr size_t kUsualWidth = 80;
  winsize size{};
  if (::ioctl(file_.get(), TIOCGWINSZ, &size) != 0) return 0;
  return size.ws_col != 0 ? size.ws_col : kUsualWidth;
}

void Output::flush() {
  if (holds_) return;
  write_fully(file_.get(), {buffer_.data(), buffer_.size()}, name_);
  buffer_.clear();
}

void Output::close() {
  flush();
  if (::close(file_.release()) != 0) fail_to_write(name_);
}

void Output::commit() {
  if (staging_ && std::rename(staging_->path().c_str(), target_.c_str()) != 0) fail_to_write(name_);
}

bool Output::commit_as_new(const std::string& path) {
  // Of two runs that want the name, only one can create it.
  if (!FileDescriptor(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0))) {
    if (errno == EEXIST) return false;
    fail_to_write(path);
  }
  name_ = target_ = path;
  commit();
  return true;
}

}  // namespace inlinegrind
