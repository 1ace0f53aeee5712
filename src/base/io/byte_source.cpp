#include "base/io/byte_source.h"

#include <archive.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <new>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/io/handles.h"
#include "base/limits.h"

namespace inlinegrind {
namespace {

constexpr size_t kFilterBlockBytes = size_t{64} << 10;

class Decompressor final : public ByteSource {
 public:
  explicit Decompressor(std::unique_ptr<ByteSource> packed) : packed_(std::move(packed)) {
    archive_read_support_filter_gzip(archive_.get());
    archive_read_support_filter_bzip2(archive_.get());
    archive_read_support_filter_xz(archive_.get());
    archive_read_support_filter_zstd(archive_.get());
    archive_read_support_format_raw(archive_.get());
    archive_read_support_format_empty(archive_.get());
    archive_entry* entry = nullptr;
    int status = archive_read_open(archive_.get(), this, nullptr, supply, nullptr);
    if (status == ARCHIVE_OK) status = archive_read_next_header(archive_.get(), &entry);
    if (status < ARCHIVE_OK) throw Error("cannot decompress: {}", reason());
    ended_ = status == ARCHIVE_EOF;
  }

  size_t read_some(char* buffer, size_t size) override {
    if (ended_) return 0;
    // A failing call discards what it has unpacked, so ask for no more than one block.
    const la_ssize_t count =
        archive_read_data(archive_.get(), buffer, std::min(size, kFilterBlockBytes));
    if (count < 0) damage_ = reason();
    ended_ = count <= 0;
    return ended_ ? 0 : static_cast<size_t>(count);
  }

  std::string damage() const override { return damage_; }

 private:
  static la_ssize_t supply(archive* handle, void* self, const void** block) {
    auto& that = *static_cast<Decompressor*>(self);
    *block = that.block_.data();
    try {
      return static_cast<la_ssize_t>(
          that.packed_->read_some(that.block_.data(), that.block_.size()));
    } catch (const Error& error) {
      archive_set_error(handle, EIO, "%s", error.what());
      return ARCHIVE_FATAL;
    }
  }

  std::string reason() const {
    const char* text = archive_error_string(archive_.get());
    return text != nullptr ? text : "the compressed data is damaged";
  }

  std::unique_ptr<ByteSource> packed_;
  std::array<char, kFilterBlockBytes> block_{};
  CHandle<archive, archive_read_free> archive_{archive_read_new()};
  std::string damage_;
  bool ended_ = false;
};

class MemorySource final : public ByteSource {
 public:
  explicit MemorySource(std::string_view bytes) : rest_(bytes) {}

  size_t read_some(char* buffer, size_t size) override {
    const size_t count = rest_.copy(buffer, size);
    rest_.remove_prefix(count);
    return count;
  }

 private:
  std::string_view rest_;
};

class Utf16Recoder final : public ByteSource {
 public:
  explicit Utf16Recoder(std::unique_ptr<ByteSource> text) : text_(std::move(text)) {}

  size_t read_some(char* buffer, size_t size) override {
    while (recoded_.empty()) {
      if (!recode_block()) return 0;
    }
    const size_t count = recoded_.copy(buffer, size);
    recoded_.erase(0, count);
    return count;
  }

  std::string damage() const override { return text_->damage(); }

 private:
  bool recode_block() {
    std::array<char, kFilterBlockBytes> block{};
    const size_t count = text_->read_some(block.data(), block.size());
    pending_.append(block.data(), count);
    recoded_.resize(2 * pending_.size());
    char* in = pending_.data();
    char* out = recoded_.data();
    size_t in_left = pending_.size();
    size_t out_left = recoded_.size();
    if (iconv(converter_.get(), &in, &in_left, &out, &out_left) == ~size_t{0} && errno == EILSEQ) {
      throw Error("the text starts as UTF-16 but is not");
    }
    pending_.erase(0, pending_.size() - in_left);
    recoded_.resize(recoded_.size() - out_left);
    return count > 0;
  }

  std::unique_ptr<ByteSource> text_;
  CHandle<void, iconv_close> converter_{iconv_open("UTF-8", "UTF-16")};
  std::string pending_;
  std::string recoded_;
};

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

}  // namespace

std::unique_ptr<ByteSource> decompressed(std::unique_ptr<ByteSource> packed) {
  return std::make_unique<Decompressor>(std::move(packed));
}

std::string decompress(std::string_view packed) {
  const std::unique_ptr<ByteSource> source = decompressed(std::make_unique<MemorySource>(packed));
  std::string bytes;
  std::array<char, kFilterBlockBytes> block{};
  while (const size_t count = source->read_some(block.data(), block.size()))
    bytes.append(block.data(), count);
  if (!source->damage().empty()) throw Error("cannot decompress: {}", source->damage());
  return bytes;
}

std::unique_ptr<ByteSource> recoded_from_utf16(std::unique_ptr<ByteSource> text) {
  return std::make_unique<Utf16Recoder>(std::move(text));
}

std::unique_ptr<ByteWindow> window_on(ByteSource& source) {
  return std::make_unique<CopyingWindow>(source);
}

std::unique_ptr<ByteWindow> window_on(std::unique_ptr<ByteSource> source) {
  return std::make_unique<CopyingWindow>(std::move(source));
}

}  // namespace inlinegrind
