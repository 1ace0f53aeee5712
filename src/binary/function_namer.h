// Chooses the names of an address's frames, where DWARF and the symbol table each offer one.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "binary/arch/arch.h"
#include "binary/binary.h"
#include "names/names.h"

namespace inlinegrind {

/// Names OpenMP's regions for the functions that they came from.
class RegionNamer {
 public:
  /// `function_at` gives the name of the innermost function at an address.
  RegionNamer(Binary& binary, FunctionArena& arena,
              std::function<std::string(ElfAddress)> function_at)
      : binary_(binary), arena_(arena), function_at_(std::move(function_at)) {}

  /// `described` is DWARF's name for the code of `symbol`, or empty.
  std::string name(RegionSymbol region, const Symbol& symbol, std::string_view described);

  /// clang makes one region into several functions, and inlines them into each other. This leaves
  /// one frame for them, and names a region that was inlined into its function.
  void join_inlined_parts(SourceFrames& frames);

 private:
  std::string function_that_uses(const Symbol& region);
  void find_uses();

  Binary& binary_;
  FunctionArena& arena_;
  std::function<std::string(ElfAddress)> function_at_;
  /// By the start of each region whose symbol names no function: the instructions that refer to it.
  std::optional<References> uses_;
  size_t depth_ = 0;
  absl::flat_hash_map<std::pair<const SourceFunction*, const SourceFunction*>,
                      const SourceFunction*>
      inlined_;
};

/// Decides the name of the outer function, from its DWARF entry and its symbols. The functions that
/// it makes go into `arena`, and point to paths that the binary owns.
class FunctionNamer {
 public:
  /// `describe` fills in what debug information says of an address that was not asked for.
  FunctionNamer(Binary& binary, FunctionArena& arena, std::function<void(Resolution&)> describe);
  FunctionNamer(const FunctionNamer&) = delete;
  FunctionNamer& operator=(const FunctionNamer&) = delete;

  /// Leaves only frames that have names. Quickest for ascending addresses.
  void apply(Resolution& one);

 private:
  struct Outer {
    const SourceFunction* function = nullptr;
    bool is_icf = false;
  };

  Outer name(std::span<const Symbol> aliases, const SourceFunction* described,
             const std::string* file);
  void qualify_lambda(SourceFrame& frame, const SourceFrame& caller);

  const SymbolTable& symbols_;
  std::span<const Symbol> last_aliases_;
  bool linker_has_icf_;
  FunctionArena& arena_;
  RegionNamer regions_;
  absl::flat_hash_map<std::pair<const Symbol*, const SourceFunction*>, Outer> outers_;
  absl::flat_hash_map<std::pair<const SourceFunction*, const std::string*>, const SourceFunction*>
      lambdas_;
};

/// Gives different functions that have one bare name a name each: "mix [a.cpp:2]". Marks the
/// resolutions where that cannot be decided. All of `resolutions` belong to one binary, and the
/// renamed functions go into `arena`.
void separate_bare_namesakes(std::span<Resolution> resolutions, FunctionArena& arena);

}  // namespace inlinegrind
