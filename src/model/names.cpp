// Names come from many tools and languages, often only as text, so they are taken apart by their
// brackets rather than by a grammar: parameters are the parentheses that end a name, and a return
// type ends at the last blank outside all brackets. The brackets in an operator's symbol are
// skipped. A name that does not have the expected shape, or whose brackets do not balance, is left
// whole: a long name does less harm than a damaged one.

#include "model/names.h"

// libiberty declares basename() in a way that conflicts with glibc's, unless told that it exists.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace inlinegrind {
namespace {

constexpr size_t kNoPosition = std::string_view::npos;
constexpr std::string_view kOperator = "operator";

void append_demangled(const char* text, size_t length, void* result) {
  static_cast<std::string*>(result)->append(text, length);
}

/// Whether the keyword `operator` starts at `at`.
bool starts_operator(std::string_view name, size_t at) {
  const size_t end = at + kOperator.size();
  return name[at] == 'o' && name.substr(at).starts_with(kOperator) &&
         (at == 0 || !is_word_char(name[at - 1])) &&
         (end == name.size() || !is_word_char(name[end]));
}

/// The length of the keyword at `at` with its symbol, whose brackets are not brackets.
size_t operator_length(std::string_view name, size_t at) {
  const std::string_view rest = name.substr(at + kOperator.size());
  for (const std::string_view symbol :
       {"()", "<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "<", ">"}) {
    if (rest.starts_with(symbol)) return kOperator.size() + symbol.size();
  }
  return kOperator.size();
}

/// Where the bracket that ends `name` opens.
size_t opening_parenthesis(std::string_view name) {
  int depth = 0;
  for (size_t at = name.size(); at-- > 0;) {
    if (name[at] == ')') ++depth;
    if (name[at] == '(' && --depth == 0) return at;
  }
  return kNoPosition;
}

/// Only a template's mangling holds a return type, which ends at the last blank outside brackets.
std::string_view without_return_type(std::string_view name) {
  if (!name.ends_with('>')) return name;
  size_t start = 0;
  int depth = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    if (starts_operator(name, at)) {
      if (depth == 0) break;
      at += operator_length(name, at) - 1;
    } else if (contains("<({[", name.substr(at, 1))) {
      ++depth;
    } else if (contains(">)}]", name.substr(at, 1))) {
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

/// Finishes "_$LT$demo..Bag$GT$::len::h0123456789abcdef" by mangling it again.
std::string decode_legacy_rust(std::string_view name) {
  std::string symbol = "_ZN";
  for (std::string_view rest = name; !rest.empty();) {
    const std::string_view part = rest.substr(0, rest.find("::"));
    symbol += std::to_string(part.size()).append(part);
    rest.remove_prefix(std::min(rest.size(), part.size() + 2));
  }
  std::string decoded;
  const bool understood =
      rust_demangle_callback((symbol + "E").c_str(), 0, append_demangled, &decoded) != 0;
  return understood ? decoded : std::string(name);
}

}  // namespace

bool is_mangled(std::string_view symbol) {
  return symbol.starts_with("_Z") ||
         (symbol.starts_with("_R") && symbol.size() > 2 && contains("CINMXY", symbol.substr(2, 1)));
}

std::string_view without_clone_suffix(std::string_view symbol) {
  static constexpr std::array<std::string_view, 10> kSuffixes = {
      "cold", "isra",   "constprop",  "part",        "lto_priv",
      "llvm", "__uniq", "localalias", "specialized", "__part"};
  for (size_t dot = symbol.find('.', 1); dot != kNoPosition; dot = symbol.find('.', dot + 1)) {
    std::string_view rest = symbol.substr(dot + 1);
    const std::string_view word = take_until(rest, '.');
    if (std::find(kSuffixes.begin(), kSuffixes.end(), word) != kSuffixes.end()) {
      return symbol.substr(0, dot);
    }
  }
  return symbol;
}

std::string demangle(std::string_view symbol) {
  const std::string_view stub = symbol.ends_with("@plt") ? "@plt" : "";
  symbol.remove_suffix(stub.size());
  const std::string plain(without_clone_suffix(symbol));
  if (is_mangled(plain)) {
    // Rust goes first: its older mangling is also valid C++.
    for (const auto demangler : {rust_demangle_callback, cplus_demangle_v3_callback}) {
      std::string name;
      if (demangler(plain.c_str(), DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP, append_demangled,
                    &name) != 0) {
        return name.append(stub);
      }
    }
  }
  return plain + std::string(stub);
}

std::string readable_name(std::string_view name) {
  constexpr size_t kRustHashLength = 19;  // "::h" and 16 digits
  if (is_mangled(name)) return demangle(name);
  if (name.size() > kRustHashLength &&
      name.substr(name.size() - kRustHashLength).starts_with("::h")) {
    return decode_legacy_rust(name);
  }
  return std::string(name);
}

std::string_view without_signature(std::string_view name) {
  // A Java signature has its return type last, and may be cut off anywhere.
  if (is_java_method(name)) return name.substr(0, name.find('('));

  std::string_view rest = name;
  if (rest.ends_with(']')) rest = rest.substr(0, rest.find(" [clone ."));
  while (consume_suffix(rest, " const") || consume_suffix(rest, " volatile") ||
         consume_suffix(rest, " &&") || consume_suffix(rest, " &")) {
  }
  const size_t open = rest.ends_with(')') ? opening_parenthesis(rest) : kNoPosition;
  if (open == kNoPosition || open == 0) return name;
  rest = rest.substr(0, open);
  // Not parameters: "operator()", "(below main)" and a remark such as "main (app.js:7)".
  if (rest.ends_with(' ') || rest.ends_with(':') ||
      (rest.size() >= kOperator.size() && starts_operator(rest, rest.size() - kOperator.size()))) {
    return name;
  }
  return without_return_type(rest);
}

std::string short_name(std::string_view name) {
  name = without_signature(name);
  std::string result;
  int dropped_depth = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    const char c = name[at];
    if (starts_operator(name, at) || name.substr(at).starts_with("->")) {
      const size_t length = c == '-' ? 2 : operator_length(name, at);
      if (dropped_depth == 0) result += name.substr(at, length);
      at += length - 1;
      if (dropped_depth == 0 && name.substr(at + 1).starts_with(" <")) ++at;
    } else if (name.substr(at).starts_with("[abi:") && contains(name.substr(at), "]")) {
      at = name.find(']', at);
    } else if (dropped_depth > 0) {
      dropped_depth += (c == '<' || c == '(' ? 1 : 0) - (c == '>' || c == ')' ? 1 : 0);
    } else if (c == '<' && result.ends_with("::") && !name.substr(at).starts_with("<impl ") &&
               !name.substr(at).starts_with("<lambda")) {
      result.resize(result.size() - 2);  // Rust's "size_of::<T>"
      dropped_depth = 1;
    } else if ((c == '<' || c == '(') && !result.empty() &&
               !contains(" :.<", {&result.back(), 1})) {
      // Elsewhere a bracket is part of the name: "<T as Trait>::f", "pkg.(*T).Get".
      dropped_depth = 1;
    } else {
      result += c;
    }
  }
  return dropped_depth == 0 ? result : std::string(name);
}

std::vector<std::string_view> split_jit_inline_chain(std::string_view name) {
  std::vector<std::string_view> chain;
  size_t arrow = 0;
  while ((arrow = name.find("->")) != kNoPosition && arrow > 0 && arrow + 2 < name.size() &&
         !name.substr(0, arrow).ends_with("operator") &&
         !contains(name.substr(0, arrow), "RegExp")) {
    chain.push_back(name.substr(0, arrow));
    name.remove_prefix(arrow + 2);
  }
  chain.push_back(name);
  return chain;
}

}  // namespace inlinegrind
