// The tokens of a demangled name: identifiers, operators, brackets and quotes. The parser in
// name_tree.cpp reads names through these. So do the functions of names.cpp, which build no tree
// because they run on every name of a profile, in any language.
#pragma once

#include <string_view>

#include "base/text/text.h"

namespace inlinegrind {

inline constexpr std::string_view kOperatorWord = "operator";

constexpr bool is_opening_bracket(char c) { return c == '<' || c == '(' || c == '[' || c == '{'; }
constexpr bool is_closing_bracket(char c) { return c == '>' || c == ')' || c == ']' || c == '}'; }

constexpr bool is_identifier_char(char c) {
  constexpr unsigned char kLastAscii = 0x7f;
  return is_word_char(c) || c == '$' || c == '~' || static_cast<unsigned char>(c) > kLastAscii;
}

size_t identifier_length(std::string_view text);

/// The length of the word that `text` starts with, or 0. A word is an identifier, an operator with
/// its symbol, a character literal, or a compiler's description such as "{lambda(int)#1}".
size_t word_length(std::string_view text);

/// Whether the keyword `operator` starts at `at`.
constexpr bool starts_operator(std::string_view name, size_t at) {
  const size_t end = at + kOperatorWord.size();
  return name[at] == 'o' && name.substr(at).starts_with(kOperatorWord) &&
         (at == 0 || !is_word_char(name[at - 1])) &&
         (end == name.size() || !is_word_char(name[end]));
}

/// The length of the keyword `operator` at `at`, with its symbol if that could be mistaken for a
/// bracket, as in "operator<<" and "operator()".
size_t operator_length(std::string_view name, size_t at);

/// The length of the text in round or angle brackets that starts at `open`, or 0 if it has no end.
size_t group_length(std::string_view name, size_t open);

/// The length of the square brackets that `text` starts with, or 0 if they have no end. They may
/// hold the tags of a Go struct, which are quoted and may contain anything.
size_t go_arguments_length(std::string_view text);

/// The position of the '(' that matches the ')' at the end of `name`, or npos.
size_t opening_parenthesis(std::string_view name);

}  // namespace inlinegrind
