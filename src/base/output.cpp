#include "base/output.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <cstdio>
#include <filesystem>

#include "base/error.h"

namespace inlinegrind {
namespace {

[[noreturn]] void fail_to_write(std::string_view name) {
  throw Error("{}: cannot write: {}", name, errno_text());
}

mode_t new_file_mode() {
  const mode_t mask = ::umask(0);
  ::umask(mask);
  return 0666 & ~mask;
}

}  // namespace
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
