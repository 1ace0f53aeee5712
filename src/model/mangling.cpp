// libiberty decodes C++, Rust and D; OCaml only escapes characters. What a compiler appends to a
// symbol is outside each mangling, and is taken off first. A symbol that no decoder accepts stays
// as it is.

// libiberty declares basename() in a way that conflicts with glibc's, unless told that it exists.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>

#include "base/c_handle.h"
#include "base/text.h"
#include "model/names.h"
#include "model/regions.h"

namespace inlinegrind {
namespace {

constexpr int kWithoutParameters = DMGL_ANSI;
constexpr int kWithParameters = DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP;
constexpr std::string_view kOcamlPrefix = "caml";

constexpr bool is_capital(char c) { return c >= 'A' && c <= 'Z'; }

/// Empty if `demangler` does not accept the symbol.
template <class Demangler>
std::string decode_with(Demangler demangler, const std::string& symbol, int options) {
  const auto append = [](const char* text, size_t length, void* result) {
    static_cast<std::string*>(result)->append(text, length);
  };
  std::string name;
  return demangler(symbol.c_str(), options, append, &name) != 0 ? name : "";
}

/// The length of the "8integral" that `text` starts with, or 0.
size_t identifier_length(std::string_view text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  const auto length = parse_number<size_t>(digits);
  return length && *length <= text.size() - digits.size() ? digits.size() + *length : 0;
}

/// libiberty before GCC 14 rejects C++20's constraints. A plain concept on a parameter, "Tk" and
/// a name, can be left out, because nothing refers back to it. A requires-clause, "Q", cannot: so
/// the symbol is ended there, which loses the parameters if they come after it.
std::string decode_constrained(std::string_view symbol) {
  if (symbol.starts_with("_ZZ") && contains(symbol, "Q")) return {};  // The own name comes last.
  std::string kept;
  while (!symbol.empty() && !symbol.starts_with('Q')) {
    if (consume_prefix(symbol, "Tk")) {
      consume_prefix(symbol, "St");
      const size_t length = identifier_length(symbol);
      symbol.remove_prefix(length);
      if (length == 0 || symbol.starts_with('I')) return {};
    } else {
      // The digits of a literal, "Li3E", or of a back reference, "S1_", are no length.
      const bool is_number =
          (kept.size() >= 2 && kept[kept.size() - 2] == 'L' && !is_capital(kept.back())) ||
          kept.ends_with('S') || kept.ends_with('T');
      const size_t length = std::max<size_t>(
          1, is_number ? std::min(symbol.find_first_not_of("0123456789"), symbol.size())
                       : identifier_length(symbol));
      kept += symbol.substr(0, length);
      symbol.remove_prefix(length);
    }
  }
  std::string name = decode_with(cplus_demangle_v3_callback, kept, kWithParameters);
  if (!name.empty() || symbol.empty()) return name;
  name = decode_with(cplus_demangle_v3_callback, kept + (kept.starts_with("_ZN") ? "EE" : "E"),
                     kWithoutParameters);
  return name.ends_with('>') ? name : "";
}

bool is_d_symbol(std::string_view symbol) {
  return symbol == "_Dmain" || (consume_prefix(symbol, "_D") && identifier_length(symbol) > 0);
}

/// "camlMill__grind_123", or "camlMill.grind_123" since OCaml 5.1.
bool is_ocaml_symbol(std::string_view symbol) {
  return consume_prefix(symbol, kOcamlPrefix) && !symbol.empty() && is_capital(symbol[0]) &&
         (contains(symbol, "__") || contains(symbol, "."));
}

std::string decode_ocaml(std::string_view symbol) {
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
std::string decode_symbol(const std::string& symbol) {
  if (!is_mangled(symbol)) return {};
  if (is_ocaml_symbol(symbol)) return decode_ocaml(symbol);
  if (is_d_symbol(symbol)) {
    const CHandle<char, std::free> name(dlang_demangle(symbol.c_str(), kWithParameters));
    return name ? name.get() : "";
  }
  // Rust goes first: its older mangling is also valid C++.
  std::string name = decode_with(rust_demangle_callback, symbol, kWithParameters);
  if (name.empty()) name = decode_with(cplus_demangle_v3_callback, symbol, kWithParameters);
  return name.empty() && symbol.starts_with("_Z") ? decode_constrained(symbol) : name;
}

/// Finishes "_$LT$demo..Bag$GT$::len::h0123456789abcdef" by mangling it again.
std::string decode_legacy_rust(std::string_view name) {
  std::string symbol = "_ZN";
  for (std::string_view rest = name; !rest.empty();) {
    const std::string_view part = rest.substr(0, rest.find("::"));
    symbol += std::to_string(part.size()).append(part);
    rest.remove_prefix(std::min(rest.size(), part.size() + 2));
  }
  const std::string decoded = decode_with(rust_demangle_callback, symbol + "E", 0);
  return decoded.empty() ? std::string(name) : decoded;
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

}  // namespace

bool is_mangled(std::string_view symbol) {
  return symbol.starts_with("_Z") ||
         (symbol.starts_with("_R") && symbol.size() > 2 &&
          contains("CINMXY", symbol.substr(2, 1))) ||
         is_d_symbol(symbol) || is_ocaml_symbol(symbol);
}

std::string_view without_clone_suffix(std::string_view symbol) {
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
  const std::string name = decode_symbol(plain);
  return (name.empty() ? plain : name) + std::string(stub);
}

std::string readable_name(std::string_view name) {
  constexpr size_t kRustHashLength = 19;  // "::h" and 16 digits
  if (const auto region = parse_region_symbol(name); region && !region->function.empty())
    return demangle(name);
  if (is_mangled(name)) {
    // perf prints a symbol's version too.
    const std::string_view symbol = name.substr(0, name.find('@'));
    const std::string decoded = demangle(symbol);
    return is_mangled(decoded) ? std::string(name)
                               : decoded + std::string(name.substr(symbol.size()));
  }
  if (name.size() > kRustHashLength &&
      name.substr(name.size() - kRustHashLength).starts_with("::h")) {
    return decode_legacy_rust(name);
  }
  return std::string(name);
}

}  // namespace inlinegrind
