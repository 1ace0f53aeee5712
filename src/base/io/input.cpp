#include "base/io/input.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "base/io/mapped_window.h"
#include "base/io/output.h"
#include "base/io/read_files.h"
#include "base/limits.h"

namespace inlinegrind {
namespace {

constexpr size_t kCopyBlockBytes = size_t{256} << 10;

/// Reads a pipe, or a range of a file without moving the descriptor.
class DescriptorSource final : public ByteSource {
 public:
  DescriptorSource(int fd, std::atomic<uint64_t>* progress) : fd_(fd), progress_(progress) {}
  DescriptorSource(int fd, std::atomic<uint64_t>* progress, uint64_t begin, uint64_t end)
      : fd_(fd), progress_(progress), positioned_(true), next_(begin), end_(end) {}

  size_t read_some(char* buffer, size_t size) override {
    if (next_ >= end_) return 0;
    size = std::min<uint64_t>(size, end_ - next_);
    const ssize_t count =
        TEMP_FAILURE_RETRY(positioned_ ? ::pread(fd_, buffer, size, static_cast<off_t>(next_))
                                       : ::read(fd_, buffer, size));
    if (count < 0) throw Error("cannot read: {}", errno_text());
    const auto taken = static_cast<size_t>(count);
    next_ = taken == 0 ? end_ : next_ + taken;
    if (progress_ != nullptr) progress_->fetch_add(taken, std::memory_order_relaxed);
    return taken;
  }

 private:
  int fd_;
  std::atomic<uint64_t>* progress_;
  bool positioned_ = false;
  uint64_t next_ = 0;
  uint64_t end_ = ~uint64_t{0};
};

size_t read_fully(ByteSource& source, char* buffer, size_t size) {
  size_t filled = 0;
  while (filled < size) {
    const size_t count = source.read_some(buffer + filled, size - filled);
    if (count == 0) break;
    filled += count;
  }
  return filled;
}

/// Its magic number is three letters, with which a text may begin too. So the mark of its first
/// block, or of its end, has to follow the digit after them.
bool starts_bzip2(Input& input) {
  if (input.peek(3) != "BZh") return false;
  const std::string_view head = input.peek(10);
  return head.ends_with("1AY&SY") || head.ends_with("\x17\x72\x45\x38\x50\x90");
}

}  // namespace

class Input::Lookahead final : public ByteSource {
 public:
  explicit Lookahead(std::unique_ptr<ByteSource> source) : source_(std::move(source)) {}

  std::string_view peek(size_t size) {
    const size_t held = ahead_.size();
    if (held - taken_ < size) {
      ahead_.resize(taken_ + size);
      ahead_.resize(held + read_fully(*source_, ahead_.data() + held, ahead_.size() - held));
    }
    return std::string_view(ahead_).substr(taken_, size);
  }

  bool skip_prefix(std::string_view prefix) {
    if (peek(prefix.size()) != prefix) return false;
    taken_ += prefix.size();
    return true;
  }

  size_t read_some(char* buffer, size_t size) override {
    if (taken_ == ahead_.size()) return source_->read_some(buffer, size);
    const size_t count = ahead_.copy(buffer, size, taken_);
    taken_ += count;
    return count;
  }

  std::string damage() const override { return source_->damage(); }

 private:
  std::unique_ptr<ByteSource> source_;
  std::string ahead_;
  size_t taken_ = 0;
};

Input::Input(const std::string& path, std::atomic<uint64_t>* progress, std::string name)
    : path_(path),
      name_(std::move(name)),
      progress_(progress),
      file_(path == "-" ? ::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                        : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  struct stat status{};
  if (!file_ || ::fstat(file_.get(), &status) != 0) throw Error("cannot open: {}", errno_text());
  if (S_ISREG(status.st_mode)) {
    note_as_read(file_.get());
    seekable_ = ::lseek(file_.get(), 0, SEEK_CUR) == 0;
    size_ = static_cast<uint64_t>(status.st_size);
    modified_ = status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec;
  }
  stream_ = std::make_unique<Lookahead>(std::make_unique<DescriptorSource>(file_.get(), progress));

  // Plain files bypass the filters, which would cost a copy and the ability to seek.
  const auto filter = [&](auto wrap) {
    stream_ = std::make_unique<Lookahead>(wrap(std::move(stream_)));
    seekable_ = false;
  };
  const auto starts_with_one_of = [&](std::initializer_list<std::string_view> magics) {
    return std::ranges::any_of(magics,
                               [&](std::string_view magic) { return peek(magic.size()) == magic; });
  };
  if (starts_with_one_of({"\x1f\x8b", "\3757zXZ", "\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18"}) ||
      starts_bzip2(*this)) {
    filter(decompressed);
  }
  if (starts_with_one_of({"\xff\xfe", "\xfe\xff"})) filter(recoded_from_utf16);
  while (stream_->skip_prefix("\xef\xbb\xbf")) seekable_ = false;
}

Input::Input(std::unique_ptr<ByteSource> source, std::string name)
    : name_(std::move(name)), stream_(std::make_unique<Lookahead>(std::move(source))) {}

Input::Input(Input&&) noexcept = default;
Input& Input::operator=(Input&&) noexcept = default;
Input::~Input() = default;

std::string_view Input::peek(size_t size) { return stream_->peek(size); }

size_t Input::read(char* buffer, size_t size) { return read_fully(*stream_, buffer, size); }

std::string Input::read_all() {
  std::string bytes;
  size_t filled = 0;
  while (filled == bytes.size()) {
    bytes.resize(std::max<size_t>({2 * filled, size_ + 1, BUFSIZ}));
    filled += read(bytes.data() + filled, bytes.size() - filled);
  }
  bytes.resize(filled);
  return bytes;
}

std::string Input::damage() const { return spool_damage_ + stream_->damage(); }

std::unique_ptr<ByteWindow> Input::rest() { return window_on(*stream_); }

void Input::make_seekable() {
  if (seekable_) return;
  TemporaryFile spool(TemporaryFile::default_directory());
  FileDescriptor copy = spool.take_descriptor();
  std::vector<char> block(kCopyBlockBytes);
  size_ = 0;
  while (const size_t count = read(block.data(), block.size())) {
    write_fully(copy.get(), {block.data(), count}, spool.path());
    size_ += count;
  }
  spool_damage_ = stream_->damage();
  file_ = std::move(copy);
  progress_ = nullptr;
  seekable_ = true;
  stream_ = std::make_unique<Lookahead>(
      std::make_unique<DescriptorSource>(file_.get(), nullptr, 0, size_));
}

std::string Input::read_at(uint64_t offset, uint64_t count) const {
  if (offset >= size_) return {};
  std::string bytes(std::min(count, size_ - offset), '\0');
  DescriptorSource range(file_.get(), nullptr, offset, size_);
  bytes.resize(read_fully(range, bytes.data(), bytes.size()));
  return bytes;
}

std::unique_ptr<ByteWindow> Input::section(uint64_t begin, uint64_t end, WorkerPool& pool) const {
  end = std::min(end, size_);
  if (auto mapped = mapped_window_on({file_.get(), begin, end}, name(), progress_, pool))
    return mapped;
  return window_on(std::make_unique<DescriptorSource>(file_.get(), progress_, begin, end));
}

std::unique_ptr<ByteSource> source_of(int descriptor) {
  return std::make_unique<DescriptorSource>(descriptor, nullptr);
}

FileDescriptor open_regular_file(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return {};
  return FileDescriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

std::string file_contents(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return {};
  try {
    return Input(path).read_all();
  } catch (const Error&) {
    return {};
  }
}

std::string_view LineBlocks::next(std::vector<char>& buffer) {
  // Small enough to stay in a core's cache between reading and parsing.
  constexpr size_t kBlockBytes = unless_fuzzing<size_t>(256 << 10, 1 << 10);
  size_t filled = partial_line_.size();
  if (buffer.size() < filled + kBlockBytes) buffer.resize(filled + kBlockBytes);
  partial_line_.copy(buffer.data(), filled);
  partial_line_.clear();
  while (true) {
    const size_t count = input_.read(buffer.data() + filled, kBlockBytes);
    const std::string_view fresh(buffer.data() + filled, count);
    if (filled + std::min(fresh.find('\n'), count) > kMaxLineBytes) {
      throw Error("the line is longer than the limit of {} MiB", kMaxLineBytes >> 20);
    }
    if (std::exchange(is_first_, false) && !contains(fresh, "\n") &&
        contains(fresh.substr(0, count - 1), "\r")) {
      throw Error("the lines end in CR alone; convert them with tr '\\r' '\\n'");
    }
    filled += count;
    if (count < kBlockBytes) return {buffer.data(), filled};
    if (const size_t last = fresh.rfind('\n'); last != std::string_view::npos) {
      partial_line_ = fresh.substr(last + 1);
      return {buffer.data(), filled - partial_line_.size()};
    }
    if (buffer.size() < filled + kBlockBytes) buffer.resize(filled + kBlockBytes);
  }
}

}  // namespace inlinegrind
