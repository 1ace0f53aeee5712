#pragma once

#include <absl/hash/hash.h>

#include <span>
#include <string_view>
#include <vector>

#include "base/containers/id.h"
#include "base/containers/prefetch.h"

namespace inlinegrind {

/// Hashes an aggregate by the fields that its `key()` ties together.
struct ValueHash {
  template <class Value>
  size_t operator()(const Value& value) const {
    if constexpr (requires { value.key(); }) {
      return absl::Hash<decltype(value.key())>()(value.key());
    } else {
      return absl::Hash<Value>()(value);
    }
  }
  /// Where Abseil has a string_view of its own, it hashes the standard one at a third of the speed.
  size_t operator()(std::string_view text) const {
    return absl::Hash<absl::string_view>()({text.data(), text.size()});
  }
};

/// Numbers distinct values in the order of their first appearance. Each value is stored once: the
/// hash table holds only ids, which keeps it small enough to stay in the cache.
template <class IdType, class Value>
class Interner {
 public:
  IdType intern(const Value& value) {
    return intern(value, [&] { return value; });
  }

  /// If the value is new, what `keep()` returns is stored in its place. The two must be equal.
  template <class Keep>
  IdType intern(const Value& value, Keep keep) {
    if (last_ && values_[last_] == value) return last_;
    return last_ = intern_hashed(value, hash_of(value), keep);
  }

  /// Like intern() for each value, but in a large table they wait for memory together.
  void intern_all(std::span<const Value> values, std::vector<IdType>& ids) {
    make_room();
    const size_t mask = slots_.size() - 1;
    std::vector<uint32_t> hashes;
    hashes.reserve(values.size());
    for (const Value& value : values)
      prefetch_memory(&slots_[hashes.emplace_back(hash_of(value)) & mask]);
    for (const uint32_t hash : hashes) {
      size_t at = hash & mask;
      while (slots_[at].id && slots_[at].hash != hash) at = (at + 1) & mask;
      if (!slots_[at].id) continue;
      // A value may lie in two cache lines.
      prefetch_memory(&values_[slots_[at].id]);
      prefetch_memory(&values_[slots_[at].id] + 1);
    }
    ids.clear();
    for (size_t index = 0; index < values.size(); ++index)
      ids.push_back(intern_hashed(values[index], hashes[index], [&] { return values[index]; }));
  }

  /// Adds a value without looking for an equal one. It is hashed only if intern() is called later.
  IdType append(const Value& value) { return values_.push(value); }

  /// Null if the value is not among those interned.
  IdType find(const Value& value) const {
    return slots_.empty() ? IdType() : slots_[position_of(value, hash_of(value))].id;
  }

  /// Changes what `id` stands for. Afterwards two ids may hold equal values.
  void replace(IdType id, const Value& value) { values_[id] = value; }

  const Value& operator[](IdType id) const { return values_[id]; }
  size_t size() const { return values_.size(); }
  bool empty() const { return values_.empty(); }
  IdRange<IdType> ids() const { return values_.ids(); }
  auto begin() const { return values_.begin(); }
  auto end() const { return values_.end(); }

 private:
  struct Slot {
    uint32_t hash = 0;
    IdType id;
  };

  static uint32_t hash_of(const Value& value) { return static_cast<uint32_t>(ValueHash()(value)); }

  template <class Keep>
  IdType intern_hashed(const Value& value, uint32_t hash, Keep keep) {
    while (indexed_ < values_.size()) index(IdType(indexed_));
    make_room();
    Slot& slot = slots_[position_of(value, hash)];
    if (!slot.id) {
      slot = {hash, values_.push(keep())};
      ++indexed_;
    }
    return slot.id;
  }

  size_t position_of(const Value& value, uint32_t hash) const {
    const size_t mask = slots_.size() - 1;
    size_t at = hash & mask;
    while (slots_[at].id && (slots_[at].hash != hash || !(values_[slots_[at].id] == value)))
      at = (at + 1) & mask;
    return at;
  }

  void index(IdType id) {
    make_room();
    const uint32_t hash = hash_of(values_[id]);
    Slot& slot = slots_[position_of(values_[id], hash)];
    if (!slot.id) slot = {hash, id};
    ++indexed_;
  }

  void make_room() {
    if (4 * indexed_ < 3 * slots_.size()) return;
    const std::vector<Slot> old =
        std::exchange(slots_, std::vector<Slot>(slots_.empty() ? 16 : 2 * slots_.size()));
    const size_t mask = slots_.size() - 1;
    for (const Slot& slot : old) {
      if (!slot.id) continue;
      size_t at = slot.hash & mask;
      while (slots_[at].id) at = (at + 1) & mask;
      slots_[at] = slot;
    }
  }

  IdVector<IdType, Value> values_;
  std::vector<Slot> slots_;
  size_t indexed_ = 0;
  /// The last result, which is tried first, since inputs often repeat a value at once.
  IdType last_;
};

}  // namespace inlinegrind
