#include "formats/firefox/tables.h"

#include "base/text/text.h"

namespace inlinegrind::firefox {
namespace {

/// Rows may be short, and may hold things other than numbers.
void read_gecko_rows(JsonReader& json, std::vector<Column>& columns, TreeImport& import) {
  // All columns that matter stand early.
  constexpr size_t kMostColumns = 8;
  size_t rows = 0;
  json.list([&] {
    size_t position = 0;
    json.list([&] {
      if (position == kMostColumns) return;
      if (position == columns.size()) columns.emplace_back();
      Column& column = columns[position++];
      if (json.peek() != JsonType::kNumber) return;
      import.hold((rows + 1 - column.size()) * sizeof(double));
      while (column.size() < rows) column.push(Column::kNothing);
      column.push(json.number());
    });
    ++rows;
    import.hold(1);
  });
  for (Column& column : columns) {
    import.hold((rows - column.size()) * sizeof(double));
    while (column.size() < rows) column.push(Column::kNothing);
  }
}

Library read_library(JsonReader& json, TreeImport& import) {
  Library library;
  json.object([&](std::string_view name) {
    if (json.take_null()) return;
    if (name == "path" || (name == "name" && library.path.empty())) {
      if (const std::string_view path = json.string(); !path.empty()) library.path = path;
    }
    if (name == "codeId") library.code_id = json.string();
    if (name == "breakpadId") library.breakpad_id = json.string();
    if (name == "start") library.start = json.number();
    if (name == "end") library.end = json.number();
    if (name == "offset") library.offset = json.number();
  });
  import.hold(sizeof(Library) + library.path.size() + library.code_id.size() +
              library.breakpad_id.size());
  return library;
}

}  // namespace

void Table::read(JsonReader& json, std::string_view wanted, TreeImport& import) {
  std::map<std::string, int64_t> schema;
  std::vector<Column> by_position;
  json.object([&](std::string_view name) {
    if (json.take_null()) return;
    if (name == "weightType") weight_type = json.string();
    if (name == "data") read_gecko_rows(json, by_position = {}, import);
    if (name == "schema") {
      json.object([&](std::string_view column) {
        if (is_one_of(column, wanted)) schema[std::string(column)] = json.integer();
      });
    }
    if (!is_one_of(name, wanted)) return;
    Column& column = columns_[std::string(name)] = {};
    json.numbers([&](double value) {
      import.hold(sizeof(double));
      column.push(value);
    });
  });
  for (const auto& [name, position] : schema) {
    const bool is_filled = position >= 0 && position < std::ssize(by_position);
    columns_[name] = is_filled ? std::exchange(by_position[position], {}) : Column();
  }
}

const Column& Table::operator[](std::string_view name) const {
  static const Column absent;
  const auto found = columns_.find(name);
  return found != columns_.end() ? found->second : absent;
}

void CodeTables::read_member(JsonReader& json, std::string_view name, TreeImport& import) {
  if (name == "stackTable") stacks.read(json, "frame prefix prefixOffset", import);
  if (name == "frameTable")
    frames.read(json, "func address line inlineDepth lib flags location", import);
  if (name == "funcTable")
    functions.read(json, "name resource fileName source lineNumber flags", import);
  if (name == "resourceTable") resources.read(json, "lib", import);
  if (name == "sources") sources.read(json, "filename", import);
  if (name == "stringArray" || name == "stringTable") {
    strings.emplace();
    json.list([&] {
      strings->emplace_back(json.take_null() ? "" : json.string());
      import.hold(2 * sizeof(std::string) + strings->back().size());
    });
  }
  if (name == "libs") {
    libraries.emplace();
    json.list([&] { libraries->push_back(read_library(json, import)); });
  }
}

}  // namespace inlinegrind::firefox
