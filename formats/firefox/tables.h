// The tables of a Firefox profile, as its file has them. The "processed" format, which the Firefox
// Profiler and samply save, has a list for each column. The "Gecko" format, which the browser
// itself writes, has a list for each row, and a schema that names the columns.
#pragma once

#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/containers/growing_array.h"
#include "formats/common/json_reader.h"
#include "formats/common/tree_import.h"

namespace inlinegrind::firefox {

/// Numbers, with NaN for null. Most are small integers, which take half the room.
class Column {
 public:
  void push(double value) {
    if (wide_.empty() && std::isnan(value)) return narrow_.push_back(kNull);
    if (wide_.empty() && std::abs(value) < 0x1p31 && static_cast<int32_t>(value) == value)
      return narrow_.push_back(static_cast<int32_t>(value));
    wide_.push_back(value);
  }

  size_t size() const { return narrow_.size() + wide_.size(); }
  bool empty() const { return size() == 0; }

  /// Null past the end, so a column that the file lacks is null throughout.
  double operator[](size_t row) const {
    if (row < narrow_.size()) return narrow_[row] == kNull ? kNothing : narrow_[row];
    return row < size() ? wide_[row - narrow_.size()] : kNothing;
  }

  /// The row of another table that this one refers to. None is written as null or as -1.
  std::optional<size_t> reference(size_t row, size_t rows, std::string_view target) const {
    const double value = (*this)[row];
    if (!(value >= 0)) return std::nullopt;
    if (value >= static_cast<double>(rows))
      throw Error("{} {} is used but not defined", target, value);
    return static_cast<size_t>(value);
  }

  static constexpr double kNothing = std::numeric_limits<double>::quiet_NaN();

 private:
  static constexpr int32_t kNull = std::numeric_limits<int32_t>::min();

  /// The rows up to the first that does not fit, and the rest.
  GrowingArray<int32_t> narrow_;
  GrowingArray<double> wide_;
};

class Table {
 public:
  /// Keeps only the columns that `wanted` lists, with blanks between them.
  void read(JsonReader& json, std::string_view wanted, TreeImport& import);

  /// An empty column if the file has none of that name.
  const Column& operator[](std::string_view name) const;
  bool has(std::string_view name) const { return columns_.contains(name); }

  /// What the samples' weights are.
  std::string weight_type;

 private:
  std::map<std::string, Column, std::less<>> columns_;
};

struct Library {
  std::string path;
  /// On Linux, the build id.
  std::string code_id;
  std::string breakpad_id;
  /// Where it was loaded. Only the Gecko format has run-time addresses.
  double start = 0;
  double end = 0;
  double offset = 0;
};

/// What describes code. Each thread has its own, but newer versions share some or all of it.
struct CodeTables {
  /// Reads the member `name` if it is one of these tables.
  void read_member(JsonReader& json, std::string_view name, TreeImport& import);

  Table stacks;
  Table frames;
  Table functions;
  Table resources;
  Table sources;
  std::optional<std::vector<std::string>> strings;
  std::optional<std::vector<Library>> libraries;
};

}  // namespace inlinegrind::firefox
