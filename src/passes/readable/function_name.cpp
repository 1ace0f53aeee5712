#include "passes/readable/function_name.h"

#include <algorithm>

#include "base/text.h"

namespace inlinegrind {
namespace {

bool has_list(const NamePart& part, char open) {
  return std::ranges::count(part.lists, open, &NameList::open) != 0;
}

bool starts_remark(const NamePart& part) {
  return part.lead.starts_with('@') || (part.lead == " " && part.word.empty() &&
                                        !part.lists.empty() && part.lists[0].open == '[');
}

/// A conversion such as "operator char const*" has a whole type for its name.
size_t start_of_path(const std::vector<NamePart>& parts) {
  size_t start = 0;
  for (size_t index = 0; index < parts.size(); ++index) {
    if (!parts[index].continues_path()) start = index;
    if (parts[index].is_operator()) break;
  }
  return start;
}

}  // namespace

std::optional<FunctionName> parse_function_name(std::string_view text) {
  std::optional<NameTree> tree = parse_name(text);
  if (!tree) return std::nullopt;
  FunctionName name{.path = std::move(*tree)};
  std::vector<NamePart>& parts = name.path.parts;
  if (const auto remark = std::ranges::find_if(parts, starts_remark); remark != parts.end()) {
    name.remark = text.substr(static_cast<size_t>(remark->lead.data() - text.data()));
    parts.erase(remark, parts.end());
  }
  if (parts.empty()) return std::nullopt;

  const size_t start = start_of_path(parts);
  // Only Rust's "<T as Trait>::f" starts with a bracket.
  if (parts[start].word.empty() && (start + 1 == parts.size() || !has_list(parts[start], '<')))
    return std::nullopt;
  if (NamePart& last = parts.back(); !last.lists.empty() && last.lists.back().open == '(') {
    name.parameters = std::move(last.lists.back());
    last.lists.pop_back();
  }
  const std::string_view before =
      text.substr(0, static_cast<size_t>(parts[start].position - text.data()));
  if (before.ends_with(" to ") || before.ends_with(" for ")) {
    name.prefix = before;
  } else if (!before.empty() &&
             !(before.ends_with(' ') && name.parameters && has_list(parts.back(), '<'))) {
    return std::nullopt;  // Only a template's name has a return type.
  }
  parts.erase(parts.begin(), parts.begin() + static_cast<ptrdiff_t>(start));
  parts[0].lead = {};
  return name;
}

}  // namespace inlinegrind
