#include "base/byte_window.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>
#include <vector>

#include "base/fuzzing.h"
#include "base/read_files.h"

namespace inlinegrind {
namespace {

class CopyingWindow final : public ByteWindow {
 public:
  explicit CopyingWindow(ByteSource& source) : source_(source) {}
  explicit CopyingWindow(std::unique_ptr<ByteSource> source)
      : owned_(std::move(source)), source_(*owned_) {}

 private:
  using Block = std::shared_ptr<std::vector<char>>;
  static constexpr size_t kBlockBytes = unless_fuzzing<size_t>(256 << 10, 64 << 10);

  bool extend(size_t needed) override {
    if (!block_ || held().size() + kBlockBytes - filled_ < needed) {
      block_ = free_block();
      filled_ = held().copy(block_->data(), kBlockBytes);
      hold({block_->data(), filled_}, block_);
    }
    while (held().size() < needed) {
      const size_t count = source_.read_some(block_->data() + filled_, kBlockBytes - filled_);
      if (count == 0) return false;
      filled_ += count;
      hold({held().data(), held().size() + count}, block_);
    }
    return true;
  }

  /// Blocks fall free in about the order in which they were filled.
  Block free_block() {
    constexpr size_t kMostTries = 8;
    for (size_t tries = std::min(blocks_.size(), kMostTries); tries > 0; --tries) {
      next_block_ = (next_block_ + 1) % blocks_.size();
      if (blocks_[next_block_].use_count() == 1) return blocks_[next_block_];
    }
    return blocks_.emplace_back(std::make_shared<std::vector<char>>(kBlockBytes));
  }

  std::unique_ptr<ByteSource> owned_;
  ByteSource& source_;
  std::vector<Block> blocks_;
  size_t next_block_ = 0;
  Block block_;
  size_t filled_ = 0;
};

/// Mapped pages count as the process's memory, so each stretch is unmapped when it is let go.
class MappedWindow final : public ByteWindow {
 public:
  MappedWindow(FileRange range, const std::string& name, std::atomic<uint64_t>* progress)
      : range_(range), progress_(progress), watch_(range.descriptor, name) {}

  bool map_more() {
    const uint64_t next = range_.begin - held().size();
    const uint64_t first = next - next % kAlignment;
    const uint64_t end = std::min(range_.end, first + kStretchBytes);
    const size_t size = end - first;
    void* pages =
        ::mmap(nullptr, size, PROT_READ, MAP_SHARED, range_.descriptor, static_cast<off_t>(first));
    if (pages == MAP_FAILED) return false;
    hold({static_cast<const char*>(pages) + (next - first), end - next},
         std::shared_ptr<void>(pages, [size](void* mapped) { ::munmap(mapped, size); }));
    if (progress_ != nullptr) progress_->fetch_add(end - range_.begin, std::memory_order_relaxed);
    range_.begin = end;
    return true;
  }

 private:
  /// A multiple of every size of page.
  static constexpr uint64_t kAlignment = 64 << 10;
  static constexpr uint64_t kStretchBytes = 2 << 20;

  bool extend(size_t needed) override {
    if (range_.begin < range_.end && !map_more()) throw std::bad_alloc();
    return held().size() >= needed;
  }

  /// What has yet to be mapped.
  FileRange range_;
  std::atomic<uint64_t>* progress_;
  RewriteWatch watch_;
};

}  // namespace

std::unique_ptr<ByteWindow> window_on(ByteSource& source) {
  return std::make_unique<CopyingWindow>(source);
}

std::unique_ptr<ByteWindow> window_on(std::unique_ptr<ByteSource> source) {
  return std::make_unique<CopyingWindow>(std::move(source));
}

std::unique_ptr<ByteWindow> mapped_window_on(FileRange range, const std::string& name,
                                             std::atomic<uint64_t>* progress) {
  auto window = std::make_unique<MappedWindow>(range, name, progress);
  return range.begin < range.end && window->map_more() ? std::move(window) : nullptr;
}

}  // namespace inlinegrind
