#include "support/bytes.h"

namespace test {

Bytes& Bytes::integer(std::uint64_t value, unsigned size) {
  for (unsigned index = 0; index < size; ++index) {
    bytes_ += static_cast<char>(value >> (8 * (big_endian_ ? size - 1 - index : index)));
  }
  return *this;
}

Bytes& Bytes::raw(std::string_view bytes) {
  bytes_ += bytes;
  return *this;
}

Bytes& Bytes::padded(std::string_view text) {
  return raw(text).raw(std::string(8 - text.size() % 8, '\0'));
}

Bytes& Bytes::bit_fields(const std::vector<std::pair<unsigned, std::uint64_t>>& fields) {
  std::uint64_t word = 0;
  unsigned used = 0;
  for (const auto& [width, value] : fields) {
    word |= value << (big_endian_ ? 64 - used - width : used);
    used += width;
  }
  return u64(word);
}

}  // namespace test
