// libiberty demangles C++, Rust and D, and OCaml only escapes characters. A suffix that a compiler
// appends to a symbol is no part of any mangling, so it is taken off first. A symbol that no
// demangler accepts stays as it is.

// libiberty declares basename() in a way that conflicts with glibc's, unless told that it exists.
#define HAVE_DECL_BASENAME 1
#include <fmt/format.h>
#include <libiberty/demangle.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>

#include "base/io/handles.h"
#include "base/text/text.h"
#include "names/names.h"

namespace inlinegrind {
namespace {

constexpr int kWithoutParameters = DMGL_ANSI;
constexpr int kWithParameters = DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP;
constexpr std::string_view kOcamlPrefix = "caml";

constexpr bool is_capital(char c) { return c >= 'A' && c <= 'Z'; }

/// Empty if `demangler` does not accept the symbol.
template <class Demangler>
std::string run_demangler(Demangler demangler, const std::string& symbol, int options) {
  const auto append = [](const char* text, size_t length, void* result) {
    static_cast<std::string*>(result)->append(text, length);
  };
  std::string name;
  return demangler(symbol.c_str(), options, append, &name) != 0 ? name : "";
}

/// The length of the "8integral" that `text` starts with, or 0.
size_t source_name_length(std::string_view text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  const auto length = parse_number<size_t>(digits);
  return length && *length <= text.size() - digits.size() ? digits.size() + *length : 0;
}

/// The length of the template argument that `text` starts with, or 0. libiberty is asked about each
/// length that `may_end` allows. The argument stands in a return type, which is parsed but not
/// printed, and the pointers before it give its back references something to refer to.
template <class Predicate>
size_t argument_length(std::string_view text, Predicate may_end) {
  constexpr size_t kLongestArgument = 800;
  const std::string start = "_Z1fI" + std::string(128, 'P') + "iE1xI";
  for (size_t length = 1; length < std::min(text.size(), kLongestArgument); ++length) {
    if (!may_end(length)) continue;
    const std::string probe = start + std::string(text.substr(0, length)) + "Ev";
    if (run_demangler(cplus_demangle_v3_callback, probe, kWithParameters).ends_with(">()"))
      return length;
  }
  return 0;
}

/// Since version 18, clang writes "Tn", a type and a value for a template parameter such as
/// `auto N`, which libiberty rejects. The type at `at` cannot be left out, because back references
/// count its parts. So type and value become one argument, a call that is printed as
/// "\1(word, \2, value, \3)". The type stands in it as the base of an inherited constructor, of
/// which only some word is printed. False if either is not understood.
bool hide_parameter_type(std::string& symbol, size_t at) {
  std::string_view rest = std::string_view(symbol).substr(at);
  const std::string_view type = rest.substr(0, argument_length(rest, [&](size_t length) {
                                              return contains("LXJ", rest.substr(length, 1));
                                            }));
  if (type.empty()) return false;
  rest.remove_prefix(type.size());
  const std::string_view pack = consume_prefix(rest, "J") ? "J" : "";
  std::string_view value;
  if (!rest.starts_with('E')) {
    value = rest.substr(0, argument_length(rest, [&](size_t end) { return rest[end - 1] == 'E'; }));
    if (value.empty()) return false;
    rest.remove_prefix(value.size());
    if (consume_prefix(value, "X")) value.remove_suffix(1);
  }
  symbol =
      fmt::format("{}{}Xcl1\1L_ZCI1{}E1\2{}1\3EE{}", symbol.substr(0, at), pack, type, value, rest);
  return true;
}

/// Leaves only the values of the calls that hide_parameter_type() made.
std::string without_hidden_types(std::string name) {
  for (size_t call = 0; (call = name.rfind("\1(")) != std::string::npos;) {
    const size_t value = name.find("\2, ", call);
    const size_t end = name.find(", \3)", value);
    if (end == std::string::npos) return {};
    const bool is_empty_pack = end == value + 1;
    const std::string text = is_empty_pack ? "" : name.substr(value + 3, end - value - 3);
    if (is_empty_pack && std::string_view(name).substr(0, call).ends_with(", ")) call -= 2;
    name.replace(call, end + 4 - call, text);
  }
  return name;
}

/// The length of the identifier, the number or else the letter that `rest` starts with.
size_t token_length(std::string_view before, std::string_view rest) {
  if (rest.starts_with("DT")) return 2;
  // The digits of a literal, "Li3E", or of a back reference, "S1_", are no length.
  const bool is_number =
      (before.size() >= 2 && before[before.size() - 2] == 'L' && !is_capital(before.back())) ||
      before.ends_with('S') || before.ends_with('T');
  return std::max<size_t>(1, is_number ? std::min(rest.find_first_not_of("0123456789"), rest.size())
                                       : source_name_length(rest));
}

/// Demangles what C++20 and C++23 added and libiberty rejects, by rewriting it. A plain concept on
/// a parameter ("Tk" and a name) can be left out, because nothing refers back to it, and so can the
/// "H" of an explicit `this`. A requires-clause ("Q") cannot, so the symbol is ended there, which
/// loses the parameters if they come after it.
std::string demangle_recent(std::string_view symbol) {
  const bool is_local = symbol.starts_with("_ZZ");
  const bool has_explicit_this = symbol.starts_with("_ZNH");
  std::string kept;
  std::vector<size_t> parameter_types;
  while (!symbol.empty() && !symbol.starts_with('Q')) {
    if (consume_prefix(symbol, "Tp")) continue;  // The parameter that follows is a pack.
    if (consume_prefix(symbol, "Tk")) {
      consume_prefix(symbol, "St");
      const size_t length = source_name_length(symbol);
      symbol.remove_prefix(length);
      if (length == 0 || symbol.starts_with('I')) return {};
    } else if (consume_prefix(symbol, "Tn")) {
      parameter_types.push_back(kept.size());
    } else if (consume_prefix(symbol, "NH")) {
      kept += 'N';
    } else {
      const size_t length = token_length(kept, symbol);
      kept += symbol.substr(0, length);
      symbol.remove_prefix(length);
    }
  }
  if (is_local && !symbol.empty()) return {};  // The own name comes last.
  const bool is_nested = kept.starts_with("_ZN");
  const size_t closing = symbol.empty() ? 0 : (is_nested ? 2 : 1);
  kept.append(closing, 'E');
  for (; !parameter_types.empty(); parameter_types.pop_back()) {
    if (!hide_parameter_type(kept, parameter_types.back())) return {};
  }

  std::string name = without_hidden_types(run_demangler(
      cplus_demangle_v3_callback, kept.substr(0, kept.size() - closing), kWithParameters));
  if (name.empty() && closing > 0) {
    name =
        without_hidden_types(run_demangler(cplus_demangle_v3_callback, kept, kWithoutParameters));
    return name.ends_with('>') ? name : "";
  }
  if (const size_t open = without_signature(name).size(); has_explicit_this && open < name.size())
    name.insert(open + 1, "this ");
  return name;
}

bool is_d_symbol(std::string_view symbol) {
  return symbol == "_Dmain" || (consume_prefix(symbol, "_D") && source_name_length(symbol) > 0);
}

/// "camlMill__grind_123", or "camlMill.grind_123" since OCaml 5.1.
bool is_ocaml_symbol(std::string_view symbol) {
  return consume_prefix(symbol, kOcamlPrefix) && !symbol.empty() && is_capital(symbol[0]) &&
         (contains(symbol, "__") || contains(symbol, "."));
}

std::string demangle_ocaml(std::string_view symbol) {
  constexpr size_t kEscapeLength = 3;  // '$' and two hexadecimal digits
  std::string name;
  for (symbol.remove_prefix(kOcamlPrefix.size()); !symbol.empty();) {
    const auto escaped = symbol.starts_with('$') && symbol.size() >= kEscapeLength
                             ? parse_hex(symbol.substr(1, kEscapeLength - 1))
                             : std::nullopt;
    if (consume_prefix(symbol, "__")) {
      name += '.';
    } else {
      name += escaped ? static_cast<char>(*escaped) : symbol[0];
      symbol.remove_prefix(escaped ? kEscapeLength : 1);
    }
  }
  return name;
}

/// Empty unless `symbol`, which has no suffix, is understood.
std::string demangle_symbol(const std::string& symbol) {
  if (!is_mangled(symbol)) return {};
  if (is_ocaml_symbol(symbol)) return demangle_ocaml(symbol);
  if (is_d_symbol(symbol)) {
    const CHandle<char, std::free> name(dlang_demangle(symbol.c_str(), kWithParameters));
    return name ? name.get() : "";
  }
  // Rust goes first: its older mangling is also valid C++.
  std::string name = run_demangler(rust_demangle_callback, symbol, kWithParameters);
  if (name.empty()) name = run_demangler(cplus_demangle_v3_callback, symbol, kWithParameters);
  return name.empty() && symbol.starts_with("_Z") ? demangle_recent(symbol) : name;
}

/// Finishes a half demangled name such as "_$LT$demo..Bag$GT$::len::h0123456789abcdef", by turning
/// it back into a symbol.
std::string demangle_legacy_rust(std::string_view name) {
  std::string symbol = "_ZN";
  for (std::string_view rest = name; !rest.empty();) {
    const std::string_view part = rest.substr(0, rest.find("::"));
    symbol += std::to_string(part.size()).append(part);
    rest.remove_prefix(std::min(rest.size(), part.size() + 2));
  }
  const std::string result = run_demangler(rust_demangle_callback, symbol + "E", 0);
  return result.empty() ? std::string(name) : result;
}

/// Whether `words`, which follow a dot, start with what a compiler appends. Go's names have dots
/// too, as in "main.part.sum", so the word alone is not enough.
bool starts_clone_suffix(std::string_view words) {
  static constexpr std::array<std::string_view, 8> kNumbered = {
      "isra", "constprop", "part", "lto_priv", "llvm", "__uniq", "specialized", "__part"};
  std::string_view word = take_until(words, '.');
  bool after_bare_word = false;
  for (; word == "cold" || word == "localalias"; word = take_until(words, '.'))
    after_bare_word = true;
  if (word.empty() || is_digit(word[0])) return after_bare_word;
  // LLVM once wrote its numbers in hexadecimal.
  return std::find(kNumbered.begin(), kNumbered.end(), word) != kNumbered.end() && !words.empty() &&
         (is_digit(words[0]) || (word == "llvm" && is_capital(words[0])));
}

/// The symbol of the coroutine that the compiler made this function from, or empty.
std::string_view coroutine_around(std::string_view symbol) {
  if (!symbol.starts_with("_Z")) return {};
  // GCC has it in the name of the parameter's type: "_Z1fPZ1fiE11_Z1fi.Frame.actor".
  constexpr std::string_view kFrame = ".Frame";
  const size_t dot = symbol.find('.');
  if (dot == std::string_view::npos) return {};
  if (!symbol.substr(dot).starts_with(kFrame)) {
    const bool is_piece = starts_with_any(
        symbol.substr(dot), ".resume .destroy .cleanup .noalloc .actor .__await_suspend_wrapper");
    return is_piece ? symbol.substr(0, dot) : "";
  }
  for (size_t start = 1; start < dot; ++start) {
    if (is_digit(symbol[start - 1]) && !is_digit(symbol[start]) &&
        symbol.substr(0, start).ends_with(std::to_string(dot + kFrame.size() - start))) {
      return symbol.substr(start, dot - start);
    }
  }
  return {};
}

}  // namespace

bool is_mangled(std::string_view symbol) {
  return symbol.starts_with("_Z") ||
         (symbol.starts_with("_R") && symbol.size() > 2 &&
          contains("CINMXY", symbol.substr(2, 1))) ||
         is_d_symbol(symbol) || is_ocaml_symbol(symbol);
}

bool is_split_off(std::string_view symbol) {
  const size_t dot = symbol.find('.', 1);
  if (dot == std::string_view::npos || without_clone_suffix(symbol) == symbol) return false;
  const std::string_view suffix = symbol.substr(dot);
  return contains(suffix, ".part.") || contains(suffix, ".actor") ||
         contains(suffix, ".__await_suspend_wrapper");
}

std::string_view without_clone_suffix(std::string_view symbol) {
  if (const std::string_view coroutine = coroutine_around(symbol); !coroutine.empty())
    return without_clone_suffix(coroutine);
  for (size_t dot = symbol.find('.', 1); dot != std::string_view::npos;
       dot = symbol.find('.', dot + 1)) {
    if (starts_clone_suffix(symbol.substr(dot + 1))) return symbol.substr(0, dot);
  }
  return symbol;
}

std::string demangle(std::string_view symbol) {
  if (const auto region = parse_region_symbol(symbol); region && !region->function.empty())
    return region_name(*region, demangle(region->function));
  const std::string_view stub = symbol.ends_with("@plt") ? "@plt" : "";
  symbol.remove_suffix(stub.size());
  const std::string plain(without_clone_suffix(symbol));
  const std::string name = demangle_symbol(plain);
  return (name.empty() ? plain : name) + std::string(stub);
}

std::string demangled(std::string_view name) {
  constexpr size_t kRustHashLength = 19;  // "::h" and 16 digits
  if (const auto region = parse_region_symbol(name); region && !region->function.empty())
    return demangle(name);
  if (is_mangled(name)) {
    // perf prints a symbol's version too.
    const std::string_view symbol = name.substr(0, name.find('@'));
    const std::string result = demangle(symbol);
    return is_mangled(result) ? std::string(name)
                              : result + std::string(name.substr(symbol.size()));
  }
  if (name.size() > kRustHashLength &&
      name.substr(name.size() - kRustHashLength).starts_with("::h")) {
    return demangle_legacy_rust(name);
  }
  return std::string(name);
}

}  // namespace inlinegrind
