#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace inlinegrind {

/// Bytes that can be read once, in order.
class ByteSource {
 public:
  virtual ~ByteSource() = default;
  /// Reads between 1 and `size` bytes, or 0 at the end.
  virtual size_t read_some(char* buffer, size_t size) = 0;
  /// Why the bytes ended early, if they did.
  virtual std::string damage() const { return {}; }
};

/// Unpacks gzip, bzip2, xz or zstd.
std::unique_ptr<ByteSource> decompressed(std::unique_ptr<ByteSource> packed);

/// The same for bytes in memory. Throws Error if they are damaged.
std::string decompress(std::string_view packed);

/// Recodes UTF-16 that starts with a byte-order mark, as PowerShell's `>` writes it, to UTF-8.
std::unique_ptr<ByteSource> recoded_from_utf16(std::unique_ptr<ByteSource> text);

/// A view that moves through a stream of bytes, so that a decoder can read them without copying.
class ByteWindow {
 public:
  virtual ~ByteWindow() = default;

  /// Makes held() at least `needed` bytes long (up to 64 kB). False if too few are left.
  bool fill(size_t needed) { return held_.size() >= needed || extend(needed); }
  std::string_view held() const { return held_; }
  void skip(size_t count) { held_.remove_prefix(count); }
  /// The bytes now held stay in place for as long as anyone keeps this.
  const std::shared_ptr<const void>& owner() const { return owner_; }

 protected:
  void hold(std::string_view bytes, std::shared_ptr<const void> owner) {
    held_ = bytes;
    owner_ = std::move(owner);
  }

 private:
  virtual bool extend(size_t needed) = 0;

  std::string_view held_;
  std::shared_ptr<const void> owner_;
};

/// A window that copies into blocks, and reuses a block once nobody holds its owner(). After fill()
/// has failed, it may be tried again.
std::unique_ptr<ByteWindow> window_on(ByteSource& source);
std::unique_ptr<ByteWindow> window_on(std::unique_ptr<ByteSource> source);

}  // namespace inlinegrind
