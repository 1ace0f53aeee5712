#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <vector>

namespace inlinegrind {

/// A map from the numbers that an input gives to its entries. Most inputs count from 0 or 1, so
/// small numbers index an array, and only the others are hashed.
template <class Value>
class NumberMap {
 public:
  /// A number that is new gets a default value. The result is valid until the next call.
  Value& operator[](uint64_t number) {
    if (number < small_.size()) return small_[number];
    if (number >= kMostArrayBytes / sizeof(Value)) return large_[number];
    small_.resize(number + 1);
    return small_.back();
  }

 private:
  static constexpr size_t kMostArrayBytes = size_t{8} << 20;

  std::vector<Value> small_;
  absl::flat_hash_map<uint64_t, Value> large_;
};

}  // namespace inlinegrind
