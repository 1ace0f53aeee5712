#pragma once

#include <optional>
#include <string>
#include <string_view>

// A compiler moves the code of an OpenMP region or task into a function of its own. Here that is
// named for the function that it came from: "smooth::{omp region#0}".
namespace inlinegrind {

struct RegionSymbol {
  /// The symbol of the function that it came from. Empty where clang does not say.
  std::string_view function;
  /// The compiler's, which need not count the function's regions.
  std::string_view number;
  /// With -g, clang moves the code once more, into a function that the region's own calls.
  bool is_body = false;
};

/// Reads GCC's "f._omp_fn.0" and "f() [clone ._omp_fn.0]", and clang's "f.omp_outlined.1",
/// ".omp_outlined..1" and ".omp_task_entry.". The result points into `symbol`.
std::optional<RegionSymbol> parse_region_symbol(std::string_view symbol);

/// The name of a region of `function`, which is readable or empty. The function's parameters come
/// last, so that the regions of overloads differ just where the overloads do.
std::string region_name(const RegionSymbol& region, std::string_view function);

/// If the readable `name` is a region's: its function as without_signature() spells it, or empty
/// if that is not known. For a region inside a region, this is the outer one or their function.
std::optional<std::string_view> function_of_region(std::string_view name);

}  // namespace inlinegrind
