#pragma once

#include <cstdint>

#include "base/address.h"

// Operands of aarch64 instructions.
namespace inlinegrind {

constexpr uint64_t field(uint32_t word, unsigned lowest_bit, unsigned width) {
  return word >> lowest_bit & ((uint64_t{1} << width) - 1);
}

/// In two's complement, ready to be added to an address.
constexpr uint64_t signed_field(uint32_t word, unsigned lowest_bit, unsigned width) {
  const uint64_t sign = uint64_t{1} << (width - 1);
  return (field(word, lowest_bit, width) ^ sign) - sign;
}

/// The distance that an adr holds in bytes, and an adrp in pages.
constexpr uint64_t adr_distance(uint32_t word) {
  return 4 * signed_field(word, 5, 19) + field(word, 29, 2);
}

constexpr ElfAddress adrp_page(ElfAddress address, uint32_t word) {
  return ElfAddress(address.value() & ~(kPageSize - 1)) + adr_distance(word) * kPageSize;
}

}  // namespace inlinegrind
