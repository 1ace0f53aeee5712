// Mapped pages count as the process's memory, so a file is mapped one stretch at a time, and each
// is unmapped when nobody holds it any longer. The kernel's work for that can be a sixth of all
// reading. So while one stretch is read, an errand unmaps the spent ones and prepares the next.
#include "base/io/mapped_window.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>
#include <optional>
#include <vector>

#include "base/io/read_files.h"
#include "base/process/worker_pool.h"

namespace inlinegrind {
namespace {

/// Stretches overlap by this much, which is the most that a reader may need in one piece. It is a
/// multiple of every size of page, and as much as the kernel maps for one page fault.
constexpr uint64_t kOverlapBytes = 64 << 10;
constexpr uint64_t kStretchBytes = 2 << 20;

class StretchWindow final : public ByteWindow {
 public:
  StretchWindow(FileRange range, const std::string& name, std::atomic<uint64_t>* progress,
                WorkerPool& pool)
      : range_(range), progress_(progress), pool_(pool), watch_(range.descriptor, name) {
    prepare(range.begin - range.begin % kOverlapBytes);
  }

  /// False if the next stretch could not be mapped.
  bool advance() {
    errand_->finish();
    if (!next_.pages) return false;
    const uint64_t end = next_.first + next_.bytes.size();
    hold(next_.bytes.substr(range_.begin - held().size() - next_.first), next_.pages);
    if (progress_ != nullptr) progress_->fetch_add(end - range_.begin, std::memory_order_relaxed);
    range_.begin = end;
    for (Pages& pages : in_use_) {
      if (pages.use_count() == 1) spent_.push_back(std::move(pages));
    }
    std::erase(in_use_, nullptr);
    // Without helpers, the last holder may as well unmap it at once.
    if (has_helpers_) in_use_.push_back(next_.pages);
    next_ = {};
    if (end < range_.end) prepare(end - kOverlapBytes);
    return true;
  }

 private:
  using Pages = std::shared_ptr<const void>;
  struct Stretch {
    /// The offset in the file.
    uint64_t first = 0;
    std::string_view bytes;
    Pages pages;
  };

  bool extend(size_t needed) override {
    if (range_.begin < range_.end && !advance()) throw std::bad_alloc();
    return held().size() >= needed;
  }

  void prepare(uint64_t first) {
    const size_t size = std::min(range_.end - first, kStretchBytes);
    errand_.emplace(pool_, [this, first, size] {
      spent_.clear();
      void* pages = ::mmap(nullptr, size, PROT_READ, MAP_SHARED, range_.descriptor,
                           static_cast<off_t>(first));
      if (pages == MAP_FAILED) return;
      next_ = {first, {static_cast<const char*>(pages), size}, Pages(pages, [size](void* mapped) {
                 ::munmap(mapped, size);
               })};
      if (has_helpers_) fault_in(next_.bytes);
    });
  }

  static void fault_in(std::string_view bytes) {
    const volatile char* data = bytes.data();
    for (size_t at = 0; at < bytes.size(); at += kOverlapBytes) static_cast<void>(data[at]);
    static_cast<void>(data[bytes.size() - 1]);
  }

  /// What the reader has not been shown yet.
  FileRange range_;
  std::atomic<uint64_t>* progress_;
  WorkerPool& pool_;
  bool has_helpers_ = pool_.jobs() > 1;
  RewriteWatch watch_;
  std::vector<Pages> in_use_;
  // These two are the errand's until it is finished.
  std::vector<Pages> spent_;
  Stretch next_;
  std::optional<WorkerPool::Errand> errand_;
};

}  // namespace

std::unique_ptr<ByteWindow> mapped_window_on(FileRange range, const std::string& name,
                                             std::atomic<uint64_t>* progress, WorkerPool& pool) {
  if (range.begin >= range.end) return nullptr;
  auto window = std::make_unique<StretchWindow>(range, name, progress, pool);
  return window->advance() ? std::move(window) : nullptr;
}

}  // namespace inlinegrind
