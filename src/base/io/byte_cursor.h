#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/error.h"

namespace inlinegrind {

/// Reads binary fields in sequence. Reading past the end throws Error, so that a decoder never has
/// to trust a length.
class ByteCursor {
 public:
  ByteCursor() = default;
  /// `swapped` says that the bytes have the opposite order to this machine's.
  explicit ByteCursor(std::string_view bytes, bool swapped = false)
      : rest_(bytes), swapped_(swapped) {}

  bool empty() const { return rest_.empty(); }
  size_t size() const { return rest_.size(); }
  std::string_view rest() const { return rest_; }
  bool swapped() const { return swapped_; }

  std::string_view bytes(uint64_t count) {
    if (count > rest_.size()) overrun();
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }
  void skip(uint64_t count) { bytes(count); }

  /// The next `count` items of `item_size` bytes, as a cursor of their own.
  ByteCursor take(uint64_t count, uint64_t item_size = 1) {
    uint64_t total = 0;
    if (__builtin_mul_overflow(count, item_size, &total)) overrun();
    return ByteCursor(bytes(total), swapped_);
  }

  uint8_t u8() { return read<uint8_t>(); }
  uint16_t u16() { return read<uint16_t>(); }
  uint32_t u32() { return read<uint32_t>(); }
  uint64_t u64() { return read<uint64_t>(); }
  int32_t i32() { return read<int32_t>(); }
  uint64_t word(bool is_64_bit) { return is_64_bit ? u64() : u32(); }

  uint64_t uleb() { return leb(false); }
  int64_t sleb() { return static_cast<int64_t>(leb(true)); }

  /// Text up to a NUL, which is consumed, or up to the end.
  std::string_view c_string() {
    const std::string_view text = rest_.substr(0, rest_.find('\0'));
    rest_.remove_prefix(std::min(text.size() + 1, rest_.size()));
    return text;
  }

 private:
  [[noreturn]] static void overrun() { throw Error("a field runs past the end of its data"); }

  template <class Integer>
  Integer read() {
    std::array<char, sizeof(Integer)> raw{};
    std::memcpy(raw.data(), bytes(raw.size()).data(), raw.size());
    if (swapped_) [[unlikely]] {
      std::reverse(raw.begin(), raw.end());
    }
    Integer value{};
    std::memcpy(&value, raw.data(), raw.size());
    return value;
  }

  uint64_t leb(bool is_signed) {
    uint64_t value = 0;
    for (uint64_t shift = 0;; shift += 7) {
      const uint64_t byte = u8();
      if (shift < 64) value |= (byte & 0x7f) << shift;
      if ((byte & 0x80) != 0) continue;
      if (is_signed && (byte & 0x40) != 0 && shift + 7 < 64) value |= ~uint64_t{0} << (shift + 7);
      return value;
    }
  }

  std::string_view rest_;
  bool swapped_ = false;
};

}  // namespace inlinegrind
