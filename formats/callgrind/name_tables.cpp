#include "formats/callgrind/name_tables.h"

#include <fmt/format.h>

#include "base/text/text.h"

namespace inlinegrind {
namespace {

/// Removes a leading "(7)" and the blanks after it.
std::optional<uint64_t> take_number(std::string_view& text) {
  const size_t close = text.starts_with('(') ? text.find(')') : std::string_view::npos;
  const auto number =
      close != std::string_view::npos ? parse_number(text.substr(1, close - 1)) : std::nullopt;
  if (number) text = trim_left(text.substr(close + 1));
  return number;
}

}  // namespace

std::optional<NameKind> kind_named_by(std::string_view key) {
  if (key == "fn" || key == "cfn" || key == "jfn") return NameKind::kFunction;
  if (key == "ob" || key == "cob") return NameKind::kObject;
  if (key == "fi" || key == "fe" || key == "fl" || key == "cfi" || key == "cfl" || key == "jfi")
    return NameKind::kFile;
  return std::nullopt;
}

StringId NameTables::read(NameKind kind, std::string_view text) {
  const std::optional<uint64_t> number = take_number(text);
  if (!number) return strings_.intern(text);
  StringId& name = table(kind)[*number];
  if (!text.empty()) name = strings_.intern(text);
  return name;
}

void NameTables::foresee(NameKind kind, std::string_view text) {
  const std::optional<uint64_t> number = take_number(text);
  if (number && !text.empty() && !table(kind)[*number])
    table(kind)[*number] = strings_.intern(text);
}

StringId NameTables::make_up(NameKind kind, std::string_view text) {
  const uint64_t number = take_number(text).value_or(0);
  return table(kind)[number] = strings_.intern(
             kind == NameKind::kFunction ? fmt::format("[unnamed function {}]", number) : "???");
}

}  // namespace inlinegrind
