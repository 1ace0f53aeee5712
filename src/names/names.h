// The spellings of a function's name: demangled, shortened, and stable across edits.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace inlinegrind {

// A compiler moves the code of an OpenMP region or task into a function of its own. We name that
// after the function that it came from: "smooth::{omp region#0}".

struct RegionSymbol {
  /// The symbol of the function that it came from. Empty where clang does not say.
  std::string_view function;
  /// The number in the symbol. It need not count the regions of this one function.
  std::string_view number;
  /// With -g, clang moves the code into a second function, which the region's function calls.
  bool is_body = false;
};

/// Reads GCC's "f._omp_fn.0" and "f() [clone ._omp_fn.0]", and clang's "f.omp_outlined.1",
/// ".omp_outlined..1" and ".omp_task_entry.". The result points into `symbol`.
std::optional<RegionSymbol> parse_region_symbol(std::string_view symbol);

/// The name of a region of `function`, which is demangled or empty. The function's parameters come
/// last, so that the regions of overloads differ just where the overloads do.
std::string region_name(const RegionSymbol& region, std::string_view function);

/// If the demangled `name` is a region's, returns its function as without_signature() spells it, or
/// an empty name if that is not known. A nested region gives the enclosing region or their
/// function.
std::optional<std::string_view> function_of_region(std::string_view name);

enum class NameStyle : uint8_t { kReadable, kFull, kShort };

/// Whether `symbol` is in the mangling of C++, Rust, D or OCaml.
bool is_mangled(std::string_view symbol);

/// Removes what compilers add to the symbols of parts and copies: ".cold", ".isra.0" and the like.
/// A piece of a coroutine gives the coroutine's symbol.
std::string_view without_clone_suffix(std::string_view symbol);

/// Whether `symbol` is that of code which the compiler moved out of a function, and which the rest
/// of that function calls: "work.part.0", or the body of a coroutine.
bool is_split_off(std::string_view symbol);

/// A symbol as the source spells it: with parameters, but no return type, clone suffix or Rust
/// hash. An OpenMP region is named by region_name().
std::string demangle(std::string_view symbol);

/// Demangles a name that an input left wholly or partly mangled. Any other name is unchanged.
std::string demangled(std::string_view name);

/// Drops the return type and the parameter list: "geo::norm2<double>".
std::string_view without_signature(std::string_view name);

/// Drops what Valgrind appends for recursion and for callers: "f(int)'2" and "f(int)'g'main" give
/// "f(int)". The result is a prefix of `name`.
std::string_view without_context(std::string_view name);

/// Drops all template arguments and parameter lists: "geo::norm2".
std::string short_name(std::string_view name);

/// Ever shorter labels for a narrow box: the short name, and then that without its outermost scope,
/// and so on. Each is shorter than the one before it, and has the function's own name.
std::vector<std::string> shorter_names(std::string_view name);

/// The part of a name that survives edits elsewhere in the source: demangled, and without line
/// numbers, clone suffixes and the numbers that compilers give to lambdas, closures and regions.
/// "work::{lambda:6}::operator()" gives "work::{lambda}::operator()". Several functions may share
/// one, such as all the regions of a function, and then they cannot be matched across builds.
std::string stable_name(std::string_view name);

/// Splits a JIT map's "Ldemo/A;::f->Ldemo/B;::g" into its functions, outermost first.
std::vector<std::string_view> split_jit_inline_chain(std::string_view name);

}  // namespace inlinegrind
