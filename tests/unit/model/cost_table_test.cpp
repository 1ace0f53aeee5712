#include "model/cost_table.h"

#include <doctest/doctest.h>

#include <random>

#include "model/units.h"

namespace inlinegrind::cost_table_test {

TEST_CASE("cost table: it holds what a full matrix would, as columns come and go") {
  constexpr size_t kRows = 12;
  for (const unsigned seed : {1, 2, 3}) {
    std::mt19937 random(seed);
    CostTable table;
    std::vector<std::vector<Cost>> matrix(kRows);
    for (int step = 0; step < 400; ++step) {
      if (step % 4 == 0) {
        table.add_column();
        for (auto& row : matrix) row.push_back(0);
      }
      const size_t row = random() % (kRows - 1);
      const size_t column = random() % table.columns();
      const Cost cost = static_cast<Cost>(random() % 19) - 9;
      table.add(row, column, cost);
      matrix[row][column] += cost;
    }
    table.multiply_column(40, 1000);
    for (size_t row = 0; row < kRows; ++row) {
      matrix[row][40] *= 1000;
      CHECK(std::vector(table[row].begin(), table[row].end()) == matrix[row]);
    }
    table.select_columns(std::vector<size_t>{99, 3, 40});
    for (size_t row = 0; row < kRows; ++row) {
      CHECK(std::vector(table[row].begin(), table[row].end()) ==
            std::vector{matrix[row][99], matrix[row][3], matrix[row][40]});
    }
  }
}

TEST_CASE("units: they convert within a dimension, and only to the finer") {
  CHECK(units_per("milliseconds", "nanoseconds") == 1'000'000);
  CHECK(units_per("ns", "nanoseconds") == 1);
  CHECK(units_per("megabytes", "kB") == 1024);
  CHECK(units_per("nanoseconds", "seconds") == 0);
  CHECK(units_per("seconds", "bytes") == 0);
  CHECK(units_per("count", "bytes") == 0);
}

TEST_CASE("units: a quantity has three digits, also where it rounds up") {
  CHECK(brief_quantity(1'254'000'000, "nanoseconds") == "1.25 s");
  CHECK(brief_quantity(999'600, "nanoseconds") == "1.00 ms");
  CHECK(brief_quantity(-99'960, "microseconds") == "-100 ms");
  CHECK(brief_quantity(7, "nanoseconds") == "7 ns");
  CHECK(brief_quantity(7200, "seconds") == "2.00 h");
  CHECK(brief_quantity(1536, "bytes") == "1.50 KiB");
  CHECK(brief_quantity(99'999, "count") == "99999");
  CHECK(brief_quantity(12'040'000, "") == "12.0 M");
}

}  // namespace inlinegrind::cost_table_test
