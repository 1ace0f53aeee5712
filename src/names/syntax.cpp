#include "names/syntax.h"

#include <algorithm>

namespace inlinegrind {
namespace {

/// The length up to and including the `close` that balances the first `open`, or 0.
size_t balanced_length(std::string_view text, char open, char close) {
  size_t depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == open) ++depth;
    if (text[at] != close || depth == 0) continue;
    if (--depth == 0) return at + 1;
  }
  return 0;
}

size_t operator_symbol_length(std::string_view text) {
  for (const std::string_view symbol :
       {" new[]", " delete[]", " new []", " delete []", "()", "[]", "<=>", "<<=", ">>=", "->*",
        "->", "<<", ">>", "++", "--", "&&", "||", "\"\""}) {
    if (text.starts_with(symbol)) return symbol.size();
  }
  if (text.empty() || !contains("<>+-*/%^&|!=,", text.substr(0, 1))) return 0;
  return text.substr(1).starts_with('=') ? 2 : 1;
}

}  // namespace

size_t identifier_length(std::string_view text) {
  return static_cast<size_t>(std::find_if_not(text.begin(), text.end(), is_identifier_char) -
                             text.begin());
}

size_t word_length(std::string_view text) {
  if (text.starts_with('{')) return balanced_length(text, '{', '}');
  if (text.starts_with("(anonymous ") || text.starts_with("(lambda at ") ||
      text.starts_with("(unnamed ")) {
    return balanced_length(text, '(', ')');
  }
  if (text.starts_with("<lambda(") || text.starts_with("<unnamed ")) {
    const size_t end = text.find('>', text[1] == 'l' ? balanced_length(text, '(', ')') : 0);
    return end == std::string_view::npos ? 0 : end + 1;
  }
  if (text.starts_with("'lambda") && contains(text, "(")) return balanced_length(text, '(', ')');
  if (text.starts_with('\'')) {  // A character, unlike Rust's lifetime "'a".
    const size_t end = text.substr(1).starts_with('\\') ? text.find('\'', 3) : 2;
    return end < text.size() && text[end] == '\'' ? end + 1 : 0;
  }
  const size_t length = identifier_length(text);
  return length + (text.substr(0, length) == kOperatorWord
                       ? operator_symbol_length(text.substr(length))
                       : 0);
}

size_t operator_length(std::string_view name, size_t at) {
  const std::string_view rest = name.substr(at + kOperatorWord.size());
  const std::string_view symbol = rest.substr(0, operator_symbol_length(rest));
  const bool has_bracket = symbol.find_first_of("<>(") != std::string_view::npos;
  return kOperatorWord.size() + (has_bracket ? symbol.size() : 0);
}

size_t group_length(std::string_view name, size_t open) {
  int depth = 0;
  for (size_t at = open; at < name.size(); ++at) {
    if (starts_operator(name, at)) {
      at += operator_length(name, at) - 1;
    } else if (name[at] == '<' || name[at] == '(') {
      ++depth;
    } else if ((name[at] == ')' || (name[at] == '>' && name[at - 1] != '-')) && --depth == 0) {
      return at + 1 - open;
    }
  }
  return 0;
}

size_t go_arguments_length(std::string_view text) {
  int depth = 0;
  bool is_quoted = false;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') is_quoted = !is_quoted;
    if (is_quoted) {
      if (text[at] == '\\') ++at;
    } else if (text[at] == '[') {
      ++depth;
    } else if (text[at] == ']' && --depth == 0) {
      return at + 1;
    }
  }
  return 0;
}

size_t opening_parenthesis(std::string_view name) {
  int depth = 0;
  for (size_t at = name.size(); at-- > 0;) {
    if (name[at] == ')') ++depth;
    if (name[at] == '(' && --depth == 0) return at;
  }
  return std::string_view::npos;
}

}  // namespace inlinegrind
