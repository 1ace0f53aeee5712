// Parses a demangled C++ or Rust name into a tree that can be simplified and printed again.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace inlinegrind {

struct NameTree;

/// Items between brackets, separated by commas.
struct NameList {
  /// '<', '(' or '['.
  char open = '<';
  std::vector<NameTree> items;
  /// The " const" or " &&" after a parameter list.
  std::string_view qualifiers;

  char close() const;
};

/// One step of a path, or one word of a type.
struct NamePart {
  /// The punctuation and blanks before it, such as "::" or "* ".
  std::string_view lead;
  /// An identifier, a number, an operator, or a compiler's word for something unnamed, such as
  /// "{lambda(int)#1}". May be empty.
  std::string word;
  std::vector<NameList> lists;
  /// Where the word starts in the parsed text. Null for a part that was added.
  const char* position = nullptr;

  bool continues_path() const { return lead == "::"; }
  bool is_operator() const;
};

/// The name of a C++ or Rust function or type, as a demangler or debug information spells it.
struct NameTree {
  std::vector<NamePart> parts;
};

/// Nothing if the brackets do not balance, or nest deeper than any real name's. The result points
/// into `text`.
std::optional<NameTree> parse_name(std::string_view text);

/// The whole name, with one blank after each comma and none before a closing bracket.
std::string spell(const NameTree& name);

/// The name of a C++ or Rust function, without its return type. It points into the parsed text.
struct FunctionName {
  /// As in "non-virtual thunk to ".
  std::string_view prefix;
  NameTree path;
  std::optional<NameList> parameters;
  /// As in "@plt" or " [clone .cold]".
  std::string_view remark;
};

/// Nothing for a name that is not a path in either language, such as Go's, Java's or a script's.
std::optional<FunctionName> parse_function_name(std::string_view text);

}  // namespace inlinegrind
