// The addresses at which the functions of a listing have costs.
#pragma once

#include <map>
#include <tuple>

#include "binary/objdump/objdump.h"
#include "views/listing.h"

namespace inlinegrind {

/// Where one function has costs.
struct FunctionSites {
  struct Site {
    LocationId location;
    InstructionCosts costs;
    /// See ListedInstruction.
    uint64_t return_address = 0;
  };
  /// A module and an address or, in a profile without addresses, a module, a file and a line.
  using Key = std::tuple<ModuleId, uint64_t, StringId, uint32_t>;
  using Sites = std::map<Key, Site>;

  FunctionId function;
  Cost self = 0;
  Cost with_inlined = 0;
  Sites sites;
};

/// The symbol over a location, where its machine code is at hand.
struct CodeAround {
  CodeAround(const ListingContext& context, const Location& location);

  Binary* binary = nullptr;
  /// Null if the code is not at hand.
  const Symbol* symbol = nullptr;
};

/// One for each of `functions`. Gives `objdump` the code at those sites that only it can read, and
/// runs it.
std::vector<FunctionSites> find_sites(const ListingContext& context,
                                      std::span<const FunctionId> functions, Objdump& objdump);

}  // namespace inlinegrind
