// Recodes UTF-16, and keeps a window on a stream.
#include "base/io/byte_source.h"

#include <algorithm>
#include <array>
#include <boost/locale/utf.hpp>
#include <iterator>
#include <new>
#include <optional>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/limits.h"

namespace inlinegrind {
namespace {

/// iconv would need modules that a bare system lacks.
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
    namespace utf = boost::locale::utf;
    constexpr size_t kBlockBytes = size_t{64} << 10;
    std::array<char, kBlockBytes> block{};
    const size_t count = text_->read_some(block.data(), block.size());
    for (const char byte : std::string_view(block.data(), count)) add(static_cast<uint8_t>(byte));
    auto done = units_.cbegin();
    for (auto next = done; next != units_.cend(); done = next) {
      const utf::code_point character = utf::utf_traits<char16_t>::decode(next, units_.cend());
      if (character == utf::incomplete) break;
      if (character == utf::illegal) throw Error("the text starts as UTF-16 but is not");
      utf::utf_traits<char>::encode(character, std::back_inserter(recoded_));
    }
    units_.erase(units_.cbegin(), done);
    return count > 0;
  }

  void add(uint8_t byte) {
    if (!first_byte_) {
      first_byte_ = byte;
      return;
    }
    const uint8_t first = *std::exchange(first_byte_, std::nullopt);
    if (!is_big_endian_) {
      is_big_endian_ = first < byte;  // The byte-order mark is U+FEFF.
      return;
    }
    units_ += static_cast<char16_t>(*is_big_endian_ ? first << 8 | byte : byte << 8 | first);
  }

  std::unique_ptr<ByteSource> text_;
  std::optional<bool> is_big_endian_;
  /// Of a unit whose second byte is still to come.
  std::optional<uint8_t> first_byte_;
  std::u16string units_;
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
