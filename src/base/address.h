#pragma once

#include <compare>
#include <cstdint>
#include <utility>

#include "base/text/text.h"

namespace inlinegrind {

/// A position in one address space. A default-constructed address is unknown.
template <class Space>
class Address {
 public:
  constexpr Address() = default;
  constexpr explicit Address(uint64_t value) : value_(value) {}

  constexpr uint64_t value() const { return value_; }
  constexpr bool known() const { return value_ != ~uint64_t{0}; }
  constexpr auto operator<=>(const Address&) const = default;
  constexpr Address operator+(uint64_t bytes) const { return Address(value_ + bytes); }
  constexpr Address operator-(uint64_t bytes) const { return Address(value_ - bytes); }
  constexpr uint64_t operator-(Address other) const { return value_ - other.value_; }

  template <class Hash>
  friend Hash AbslHashValue(Hash hash, Address address) {
    return Hash::combine(std::move(hash), address.value_);
  }

 private:
  uint64_t value_ = ~uint64_t{0};
};

/// Where code was in a running process.
using RuntimeAddress = Address<struct RuntimeSpace>;
/// Where code is in its file. Code without a file (kernel, JIT) keeps its run-time value here.
using FileOffset = Address<struct FileSpace>;
/// The address that symbols, DWARF and objdump use.
using ElfAddress = Address<struct ElfSpace>;

struct ElfRange {
  ElfAddress begin;
  ElfAddress end;

  bool contains(ElfAddress address) const { return begin <= address && address < end; }
  bool operator==(const ElfRange&) const = default;
};

/// The smallest page of any supported machine: every load bias is a multiple of it.
constexpr uint64_t kPageSize = 4096;

}  // namespace inlinegrind
