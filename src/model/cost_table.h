#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <vector>

#include "base/containers/growing_array.h"
#include "base/containers/prefetch.h"
#include "base/error.h"

namespace inlinegrind {

/// Signed, because the difference of two profiles is a profile.
using Cost = int64_t;

inline void add_checked(Cost& sum, Cost cost) {
  if (__builtin_add_overflow(sum, cost, &sum)) throw Error("costs overflow 63 bits");
}

inline Cost multiply_checked(Cost cost, Cost factor) {
  if (__builtin_mul_overflow(cost, factor, &cost)) throw Error("costs overflow 63 bits");
  return cost;
}

/// A cost as an input states it.
inline Cost to_cost(uint64_t value) {
  if (static_cast<Cost>(value) < 0) throw Error("the cost {} overflows 63 bits", value);
  return static_cast<Cost>(value);
}

/// A view of one cost for each column. Only a range of columns is stored, and the rest are zero.
class CostRow {
 public:
  class Iterator;

  CostRow() = default;
  // NOLINTBEGIN(*-explicit-*): whatever holds a cost for each column is a row.
  CostRow(std::span<const Cost> costs) : CostRow(costs, 0, costs.size()) {}
  CostRow(const std::vector<Cost>& costs) : CostRow(std::span(costs)) {}
  // NOLINTEND(*-explicit-*)
  CostRow(std::span<const Cost> stored, size_t first, size_t columns)
      : window_(stored),
        first_(static_cast<uint32_t>(first)),
        size_(static_cast<uint32_t>(columns)) {}

  Cost operator[](size_t column) const {
    return column - first_ < window_.size() ? window_[column - first_] : 0;
  }
  size_t size() const { return size_; }
  Iterator begin() const;
  Iterator end() const;
  /// Asks for the row's memory, which will be read soon.
  void prefetch() const { prefetch_memory(window_.data()); }

  /// Calls `visit(column, cost)` for each cost that is not zero.
  template <class Visit>
  void for_each(Visit visit) const {
    for (size_t index = 0; index < window_.size(); ++index) {
      if (window_[index] != 0) visit(first_ + index, window_[index]);
    }
  }

 private:
  std::span<const Cost> window_;
  uint32_t first_ = 0;
  uint32_t size_ = 0;
};

class CostRow::Iterator {
 public:
  // NOLINTBEGIN(*-identifier-naming)
  using iterator_category = std::forward_iterator_tag;
  using value_type = Cost;
  using difference_type = std::ptrdiff_t;
  using pointer = void;
  using reference = Cost;
  // NOLINTEND(*-identifier-naming)

  Iterator() = default;
  Iterator(CostRow row, size_t column) : row_(row), column_(column) {}

  Cost operator*() const { return row_[column_]; }
  Iterator& operator++() {
    ++column_;
    return *this;
  }
  Iterator operator++(int) { return {row_, column_++}; }
  bool operator==(const Iterator& other) const { return column_ == other.column_; }

 private:
  CostRow row_;
  size_t column_ = 0;
};

inline CostRow::Iterator CostRow::begin() const { return {*this, 0}; }
inline CostRow::Iterator CostRow::end() const { return {*this, size_}; }

/// Rows of costs with one column an event. Rows that were never added to are zero.
///
/// Among hundreds of events, most stacks occur under only one. So a row stores just the span of
/// columns that it uses, and a new column costs nothing.
class CostTable {
 public:
  explicit CostTable(size_t columns = 0) : columns_(columns) {}

  size_t columns() const { return columns_; }

  /// Valid until the table changes.
  CostRow operator[](size_t row) const {
    const Window window = row < windows_.size() ? windows_[row] : Window();
    return {{cells_.begin() + window.start, window.size}, window.first, columns_};
  }

  void add(size_t row, size_t column, Cost cost) {
    if (row >= windows_.size() || column - windows_[row].first >= windows_[row].size)
      widen(row, column);
    add_checked(cells_[windows_[row].start + (column - windows_[row].first)], cost);
  }

  void add(size_t row, CostRow costs) {
    costs.for_each([&](size_t column, Cost cost) { add(row, column, cost); });
  }

  /// Reserves memory for `rows` rows, assuming that the table has few columns.
  void reserve(size_t rows);
  void add_column() { ++columns_; }
  void multiply_column(size_t column, Cost factor);
  /// Keeps the columns listed, each at most once, in that order.
  void select_columns(std::span<const size_t> old_columns);

 private:
  /// A row's stored columns: `size` of them from column `first`, in the cells from index `start`.
  struct Window {
    uint32_t start = 0;
    uint16_t first = 0;
    uint16_t size = 0;
  };

  void widen(size_t row, size_t column);

  size_t columns_;
  GrowingArray<Window> windows_;
  GrowingArray<Cost> cells_;
};

}  // namespace inlinegrind
