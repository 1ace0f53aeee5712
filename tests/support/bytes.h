#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace test {

// Fields in either byte order.
class Bytes {
 public:
  explicit Bytes(bool big_endian = false) : big_endian_(big_endian) {}

  Bytes& u8(std::uint64_t value) { return integer(value, 1); }
  Bytes& u16(std::uint64_t value) { return integer(value, 2); }
  Bytes& u32(std::uint64_t value) { return integer(value, 4); }
  Bytes& u64(std::uint64_t value) { return integer(value, 8); }
  Bytes& raw(std::string_view bytes);
  Bytes& padded(std::string_view text);  // NUL-terminated, to a multiple of 8 bytes

  // A word of C bit fields, {width, value} in declaration order.
  Bytes& bit_fields(const std::vector<std::pair<unsigned, std::uint64_t>>& fields);

  [[nodiscard]] const std::string& str() const { return bytes_; }

 private:
  Bytes& integer(std::uint64_t value, unsigned size);

  bool big_endian_;
  std::string bytes_;
};

}  // namespace test
