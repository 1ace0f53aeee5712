#pragma once

#include <absl/container/flat_hash_map.h>

#include <compare>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "base/containers/growing_array.h"

namespace inlinegrind {

/// An index into one particular table. A default-constructed id refers to nothing.
template <class Tag>
class Id {
 public:
  constexpr Id() = default;
  constexpr explicit Id(size_t index) : index_(static_cast<uint32_t>(index)) {}

  constexpr uint32_t index() const { return index_; }
  constexpr explicit operator bool() const { return index_ != kNone; }
  constexpr auto operator<=>(const Id&) const = default;

  template <class Hash>
  friend Hash AbslHashValue(Hash hash, Id id) {
    return Hash::combine(std::move(hash), id.index_);
  }

 private:
  static constexpr uint32_t kNone = std::numeric_limits<uint32_t>::max();
  uint32_t index_ = kNone;
};

/// The ids 0 to size - 1, for range-based loops.
template <class IdType>
class IdRange {
 public:
  struct Iterator {
    size_t index;
    IdType operator*() const { return IdType(index); }
    void operator++() { ++index; }
    bool operator==(const Iterator&) const = default;
  };

  explicit IdRange(size_t size) : size_(size) {}
  Iterator begin() const { return {0}; }
  Iterator end() const { return {size_}; }

 private:
  size_t size_;
};

/// A vector that only one kind of id can index.
template <class IdType, class Value>
class IdVector {
 public:
  IdVector() = default;
  explicit IdVector(size_t size, const Value& value = Value()) : values_(size, value) {}

  IdType push(Value value) {
    values_.push_back(std::move(value));
    return IdType(values_.size() - 1);
  }
  decltype(auto) operator[](IdType id) { return values_[id.index()]; }
  decltype(auto) operator[](IdType id) const { return values_[id.index()]; }

  /// Like operator[], but first extends the vector to hold `id`.
  decltype(auto) grown_to(IdType id) {
    if (id.index() >= values_.size()) values_.resize(id.index() + size_t{1});
    return values_[id.index()];
  }

  void reserve(size_t count) { values_.reserve(count); }
  size_t size() const { return values_.size(); }
  bool empty() const { return values_.empty(); }
  IdRange<IdType> ids() const { return IdRange<IdType>(values_.size()); }
  auto begin() { return values_.begin(); }
  auto end() { return values_.end(); }
  auto begin() const { return values_.begin(); }
  auto end() const { return values_.end(); }

 private:
  TableOf<Value> values_;
};

/// Makes an aggregate hashable by the fields that its `key()` ties together.
template <class Hash, class Keyed>
  requires requires(const Keyed& keyed) { keyed.key(); }
Hash AbslHashValue(Hash hash, const Keyed& keyed) {
  return Hash::combine(std::move(hash), keyed.key());
}

}  // namespace inlinegrind
