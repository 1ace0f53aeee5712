#include "model/cost_table.h"

#include <algorithm>
#include <limits>
#include <new>
#include <optional>

#include "base/limits.h"

namespace inlinegrind {
namespace {

/// Windows start and end at multiples of this, so a narrow table's rows never move.
constexpr size_t kStep = 8;

}  // namespace

void CostTable::reserve(size_t rows) {
  windows_.reserve(rows);
  cells_.reserve(rows * std::min(columns_, kStep));
}

void CostTable::widen(size_t row, size_t column) {
  static_assert(kMaxEvents <= std::numeric_limits<decltype(Window::size)>::max());
  if (row >= windows_.size()) windows_.resize(row + 1);
  const Window old = windows_[row];
  size_t first = column - column % kStep;
  size_t end = first + kStep;
  if (old.size != 0) {
    // Doubling keeps the work, and the cells left behind, in proportion to the final size.
    const size_t old_end = size_t{old.first} + old.size;
    const bool leftwards = column < old.first;
    first =
        leftwards ? std::min<size_t>(first, old.first - std::min(old.first, old.size)) : old.first;
    end = leftwards ? old_end : std::max(end, old_end + old.size);
  }
  end = std::min(end, columns_);

  const size_t start = cells_.size();
  if (start > std::numeric_limits<decltype(Window::start)>::max()) throw std::bad_alloc();
  cells_.resize(start + (end - first));
  if (old.size != 0)
    std::copy_n(&cells_[old.start], old.size, &cells_[start + (old.first - first)]);
  windows_[row] = {static_cast<uint32_t>(start), static_cast<uint16_t>(first),
                   static_cast<uint16_t>(end - first)};
}

void CostTable::multiply_column(size_t column, Cost factor) {
  for (const Window& window : windows_) {
    if (column - window.first >= window.size) continue;
    Cost& cell = cells_[window.start + (column - window.first)];
    cell = multiply_checked(cell, factor);
  }
}

void CostTable::select_columns(std::span<const size_t> old_columns) {
  std::vector<std::optional<size_t>> new_columns(columns_);
  for (size_t column = 0; column < old_columns.size(); ++column)
    new_columns[old_columns[column]] = column;
  CostTable selected(old_columns.size());
  for (size_t row = 0; row < windows_.size(); ++row) {
    (*this)[row].for_each([&](size_t column, Cost cost) {
      if (const auto kept = new_columns[column]) selected.add(row, *kept, cost);
    });
  }
  *this = std::move(selected);
}

}  // namespace inlinegrind
