// Names come from many tools and languages, often only as text, so these functions follow the
// brackets and need no full parse. Parameters are the parentheses that end a name, and a return
// type ends at the last blank outside all brackets. A name of another shape, or whose brackets do
// not balance, is left whole, because a long name does less harm than a damaged one.
#include "names/names.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "names/syntax.h"

namespace inlinegrind {
namespace {

constexpr std::string_view kRegionMark = "{omp region";

constexpr size_t kNoPosition = std::string_view::npos;

/// Only a template's mangling holds a return type, which ends at the last blank outside brackets.
std::string_view without_return_type(std::string_view name) {
  if (!name.ends_with('>')) return name;
  size_t start = 0;
  int depth = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    if (starts_operator(name, at)) {
      if (depth == 0) break;
      at += operator_length(name, at) - 1;
    } else if (is_opening_bracket(name[at])) {
      ++depth;
    } else if (is_closing_bracket(name[at])) {
      --depth;
    } else if (name[at] == ' ' && depth == 0 && !name.substr(at).starts_with(" const::")) {
      start = at + 1;
    }
  }
  return name.substr(start);
}

bool is_java_method(std::string_view name) {
  return name.starts_with('L') && (contains(name, ";::") || contains(name, ";."));
}

/// Whether brackets between `before` and `after` hold a name: Python's "py::<module>", Java's
/// "A::<init>", .NET's "<Weigh>b__0_0" or Rust's "slice::<impl [T]>::len".
bool is_bracketed_name(std::string_view before, std::string_view group, std::string_view after) {
  if (group.starts_with('(')) return before.ends_with("::");
  if (!after.empty() && (is_word_char(after[0]) || after[0] == '$')) return true;
  return before.ends_with("::") &&
         (before.starts_with("py::") || group == "<init>" || group == "<clinit>" ||
          group.starts_with("<impl ") || group.starts_with("<lambda"));
}

/// "main.(*Cache[int]).Fill" gives "main.(*Cache).Fill". Empty unless `name` is a generic of Go's.
std::string without_go_arguments(std::string_view name) {
  std::string result;
  for (size_t open = 0; (open = name.find('[')) != kNoPosition;) {
    result += name.substr(0, open);
    const size_t length = go_arguments_length(name.substr(open));
    // Not Java's "sort(int[])", nor the "_[j]" by which profilers mark a kind of frame.
    if (length <= 2 || !contains(result, ".") || !is_word_char(result.back()) ||
        result.ends_with('_') || result.find_first_of(" :<`") != kNoPosition) {
      return {};
    }
    name.remove_prefix(open + length);
    if (!name.empty() && !contains(".)-", name.substr(0, 1))) return {};
  }
  return result.empty() ? result : result.append(name);
}

}  // namespace

std::optional<RegionSymbol> parse_region_symbol(std::string_view symbol) {
  if (!contains(symbol, "omp_")) return std::nullopt;
  for (const std::string_view mark : {"._omp_fn.", ".omp_outlined", ".omp_task_entry."}) {
    const size_t start = symbol.find(mark);
    if (start == std::string_view::npos) continue;
    RegionSymbol region{.function = symbol.substr(0, start)};
    consume_suffix(region.function, " [clone ");
    // clang names a region inside a region for both.
    std::string_view rest = symbol.substr(symbol.rfind(mark) + mark.size());
    consume_prefix(rest, ".");
    region.is_body = consume_prefix(rest, "_debug__");
    consume_prefix(rest, ".");
    region.number = rest.substr(0, rest.find_first_not_of("0123456789"));
    if (region.number.empty()) region.number = "0";
    return region;
  }
  return std::nullopt;
}

std::string region_name(const RegionSymbol& region, std::string_view function) {
  const std::string_view plain = without_signature(function);
  const std::string_view parameters =
      function.substr(static_cast<size_t>(plain.data() - function.data()) + plain.size());
  return fmt::format("{}{}{}{}#{}}}{}", plain, plain.empty() ? "" : "::", kRegionMark,
                     region.is_body ? " body" : "", region.number,
                     parameters.substr(0, parameters.find(" [clone .")));
}

std::optional<std::string_view> function_of_region(std::string_view name) {
  if (!contains(name, kRegionMark)) return std::nullopt;
  name = without_signature(without_context(name));
  const size_t start = name.rfind(kRegionMark);
  if (start == std::string_view::npos || name.find('}', start) != name.size() - 1)
    return std::nullopt;
  name = name.substr(0, start);
  consume_suffix(name, "::");
  return name;
}

std::string_view without_signature(std::string_view name) {
  // A Java signature has its return type last, and may be cut off anywhere.
  if (is_java_method(name)) return name.substr(0, name.find('('));

  std::string_view rest = name;
  if (rest.ends_with(']')) rest = rest.substr(0, rest.find(" [clone ."));
  // libiberty prints a constraint last since GCC 14. A lambda's name goes on after its function's.
  const size_t constraint = rest.rfind(" requires ");
  if (constraint != kNoPosition && !contains(rest.substr(constraint), "::{"))
    rest = rest.substr(0, constraint);
  while (consume_suffix(rest, " const") || consume_suffix(rest, " volatile") ||
         consume_suffix(rest, " &&") || consume_suffix(rest, " &")) {
  }
  const size_t open = rest.ends_with(')') ? opening_parenthesis(rest) : kNoPosition;
  if (open == kNoPosition || open == 0) return name;
  rest = rest.substr(0, open);
  // Not parameters: "operator()", "(below main)" and a remark such as "main (app.js:7)".
  if (rest.ends_with(' ') || rest.ends_with(':') ||
      (rest.size() >= kOperatorWord.size() &&
       starts_operator(rest, rest.size() - kOperatorWord.size()))) {
    return name;
  }
  return without_return_type(rest);
}

std::string_view without_context(std::string_view name) {
  if (!contains(name, "'")) return name;
  int depth = 0;
  for (size_t at = 0; at + 1 < name.size(); ++at) {
    if (starts_operator(name, at)) {
      at += operator_length(name, at) - 1;
    } else if (is_opening_bracket(name[at])) {
      ++depth;
    } else if (is_closing_bracket(name[at])) {
      depth = std::max(depth - 1, 0);
    } else if (name[at] == '\'' && depth > 0 && name.substr(at + 2).starts_with('\'')) {
      at += 2;  // a character, which may be a bracket
    } else if (name[at] == '\'' && depth == 0) {
      if (at > 0 && name[at - 1] != ':') return name.substr(0, at);
      at = std::min(name.find('\'', at + 1), name.size());  // LLVM's "main::'lambda'()"
    }
  }
  return name;
}

std::string short_name(std::string_view name) {
  if (std::string go_name = without_go_arguments(name); !go_name.empty()) return go_name;
  const std::string_view context = name.substr(without_context(name).size());
  name = without_signature(without_context(name));
  std::string result;
  bool after_operator = false;
  for (size_t at = 0; at < name.size();) {
    const std::string_view rest = name.substr(at);
    const bool follows_operator = std::exchange(after_operator, starts_operator(name, at));
    // After " :.<" a bracket opens part of the name, as in "<T as Trait>::f" or "pkg.(*T).Get".
    const bool may_be_arguments = follows_operator || result.ends_with("::") ||
                                  (!result.empty() && !contains(" :.<", {&result.back(), 1}));
    if (after_operator) {
      result += rest.substr(0, operator_length(name, at));
      at += operator_length(name, at);
      if (name.substr(at).starts_with(" <")) ++at;
    } else if (rest.starts_with("[abi:") && contains(rest, "]")) {
      at += rest.find(']') + 1;
    } else if ((rest[0] == '<' || rest[0] == '(') && may_be_arguments) {
      const std::string_view group = rest.substr(0, group_length(name, at));
      if (group.empty()) return std::string(name).append(context);
      if (!is_bracketed_name(result, group, rest.substr(group.size()))) {
        if (result.ends_with("::")) result.resize(result.size() - 2);  // Rust's "size_of::<T>"
      } else if (group.starts_with("<impl ") || group.starts_with("<lambda")) {
        result += name[at++];  // What it holds may have arguments of its own.
        continue;
      } else {
        result += group;
      }
      at += group.size();
    } else {
      result += name[at++];
    }
  }
  return result.append(context);
}

std::vector<std::string> shorter_names(std::string_view name) {
  const std::string whole = short_name(name);
  std::vector<std::string> names;
  if (whole.size() < name.size()) names.push_back(whole);
  // Neither the type in "operator std::string" nor the callers that Valgrind appends are scopes.
  const std::string_view path = without_context(whole);
  for (size_t at = 0; at < path.size() && path[at] != ' ' && !starts_operator(path, at);) {
    if (path[at] == '<' || path[at] == '(') {
      const size_t length = group_length(path, at);
      if (length == 0) break;
      at += length;
    } else if (path.substr(at).starts_with("::")) {
      at += 2;
      // A lambda or a region is known by its function.
      if (at == path.size() || path[at] == '{') break;
      if (is_identifier_char(path[at])) names.push_back(whole.substr(at));
    } else {
      at += std::max<size_t>(word_length(path.substr(at)), 1);
    }
  }
  return names;
}

std::vector<std::string_view> split_jit_inline_chain(std::string_view name) {
  std::vector<std::string_view> chain;
  size_t arrow = 0;
  while ((arrow = name.find("->")) != kNoPosition && arrow > 0 && arrow + 2 < name.size() &&
         !name.substr(0, arrow).ends_with(kOperatorWord) &&
         !contains(name.substr(0, arrow), "RegExp")) {
    chain.push_back(name.substr(0, arrow));
    name.remove_prefix(arrow + 2);
  }
  chain.push_back(name);
  return chain;
}

}  // namespace inlinegrind
