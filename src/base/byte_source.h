#pragma once

#include <cstddef>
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

/// Unpacks gzip, xz or zstd.
std::unique_ptr<ByteSource> decompressed(std::unique_ptr<ByteSource> packed);

/// The same for bytes in memory. Throws Error if they are damaged.
std::string decompress(std::string_view packed);

/// Recodes UTF-16 that starts with a byte-order mark, as PowerShell's `>` writes it, to UTF-8.
std::unique_ptr<ByteSource> recoded_from_utf16(std::unique_ptr<ByteSource> text);

}  // namespace inlinegrind
