#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <span>
#include <utility>

#include "binary/binary.h"
#include "binary/region_namer.h"
#include "binary/source_frames.h"

namespace inlinegrind {

/// Settles the name of the function that holds the code, from its DWARF entry and its symbols.
/// The functions that it makes go into `arena`, and point to paths that the binary owns.
class HostNamer {
 public:
  /// `describe` fills in what debug information says of an address that was not asked for.
  HostNamer(Binary& binary, FunctionArena& arena, std::function<void(Resolution&)> describe);
  HostNamer(const HostNamer&) = delete;
  HostNamer& operator=(const HostNamer&) = delete;

  /// Leaves only frames that have names. Quickest for ascending addresses.
  void apply(Resolution& one);

 private:
  struct Host {
    const SourceFunction* function = nullptr;
    bool folded = false;
  };

  Host name(std::span<const Symbol> aliases, const SourceFunction* described,
            const std::string* file);
  void qualify_lambda(SourceFrame& frame, const SourceFrame& caller);

  const SymbolTable& symbols_;
  std::span<const Symbol> last_aliases_;
  bool linker_folds_;
  FunctionArena& arena_;
  RegionNamer regions_;
  absl::flat_hash_map<std::pair<const Symbol*, const SourceFunction*>, Host> hosts_;
  absl::flat_hash_map<std::pair<const SourceFunction*, const std::string*>, const SourceFunction*>
      lambdas_;
};

}  // namespace inlinegrind
