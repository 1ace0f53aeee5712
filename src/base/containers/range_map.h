#pragma once

#include <absl/container/btree_map.h>

#include <iterator>
#include <utility>

namespace inlinegrind {

/// Values over half-open ranges, where a new range replaces whatever it overlaps.
template <class Key, class Value>
class RangeMap {
 public:
  /// Returns whether anything was replaced.
  bool assign(Key begin, Key end, Value value) {
    if (!(begin < end)) return false;
    const bool replaced = erase(begin, end);
    by_end_.emplace(end, Piece{begin, std::move(value)});
    return replaced;
  }

  bool erase(Key begin, Key end) {
    bool erased = false;
    for (auto piece = by_end_.upper_bound(begin);
         piece != by_end_.end() && piece->second.begin < end; piece = by_end_.upper_bound(begin)) {
      erased = true;
      Piece old = piece->second;
      const bool reaches_past = end < piece->first;
      if (reaches_past) {
        piece->second.begin = end;
      } else {
        by_end_.erase(piece);
      }
      if (old.begin < begin) by_end_.emplace(begin, std::move(old));
      if (reaches_past) break;
    }
    return erased;
  }

  /// Valid until the next change.
  const Value* find(Key key) const {
    const auto piece = by_end_.upper_bound(key);
    return piece != by_end_.end() && piece->second.begin <= key ? &piece->second.value : nullptr;
  }

  bool empty() const { return by_end_.empty(); }

  /// Visits the values that overlap a range.
  template <class Visit>
  void for_each(Key begin, Key end, Visit visit) const {
    for (auto piece = by_end_.upper_bound(begin);
         piece != by_end_.end() && piece->second.begin < end; ++piece) {
      visit(piece->second.value);
    }
  }

 private:
  struct Piece {
    Key begin;
    Value value;
  };
  absl::btree_map<Key, Piece> by_end_;
};

}  // namespace inlinegrind
