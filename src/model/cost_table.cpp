#include "model/cost_table.h"

namespace inlinegrind {

void CostTable::select_columns(std::span<const size_t> old_columns) {
  std::vector<Cost> cells;
  cells.reserve(rows_ * old_columns.size());
  for (size_t row = 0; row < rows_; ++row) {
    for (const size_t column : old_columns) {
      cells.push_back(column < columns_ ? cells_[row * columns_ + column] : 0);
    }
  }
  cells_ = std::move(cells);
  columns_ = old_columns.size();
  zeros_.assign(columns_, 0);
}

}  // namespace inlinegrind
