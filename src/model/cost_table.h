#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/error.h"

namespace inlinegrind {

/// Signed, because the difference of two profiles is a profile.
using Cost = int64_t;
using CostRow = std::span<const Cost>;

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

/// Rows of costs with one column an event. Rows that were never added to are zero.
class CostTable {
 public:
  explicit CostTable(size_t columns = 0) : columns_(columns), zeros_(columns) {}

  size_t columns() const { return columns_; }

  CostRow operator[](size_t row) const {
    return row < rows_ ? CostRow(cells_).subspan(row * columns_, columns_) : CostRow(zeros_);
  }

  void add(size_t row, size_t column, Cost cost) { add_checked(cells_of(row)[column], cost); }

  void add(size_t row, CostRow costs) {
    Cost* cells = cells_of(row);
    for (size_t column = 0; column < costs.size(); ++column)
      add_checked(cells[column], costs[column]);
  }

  /// Rebuilds the table from the old columns listed. An index past the end gives a zero column.
  void select_columns(std::span<const size_t> old_columns);

 private:
  Cost* cells_of(size_t row) {
    if (row >= rows_) {
      rows_ = row + 1;
      cells_.resize(rows_ * columns_);
    }
    return cells_.data() + row * columns_;
  }

  size_t columns_;
  size_t rows_ = 0;
  std::vector<Cost> cells_;
  std::vector<Cost> zeros_;
};

}  // namespace inlinegrind
