// The first step of symbolizing: which binary each location lies in, and at which ELF address.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "binary/binary_store.h"
#include "binary/symbols/symbol_table.h"
#include "model/profile.h"

namespace inlinegrind {

/// A name without what tools print differently, so that theirs can be compared with ours: mangling,
/// signature, template arguments, version, clone suffix and Valgrind's contexts.
std::string comparable_name(std::string_view name);

/// Compares the names that another tool printed with a binary's symbols.
class SymbolMatcher {
 public:
  explicit SymbolMatcher(const SymbolTable& symbols) : symbols_(symbols) {}

  bool matches(std::span<const Symbol> aliases, const std::string& comparable);
  /// The symbols of that name. The first call demangles them all.
  std::span<const Symbol* const> named(const std::string& comparable);

 private:
  const SymbolTable& symbols_;
  absl::flat_hash_map<const Symbol*, std::string> comparable_;
  absl::flat_hash_map<std::string, std::vector<const Symbol*>> by_name_;
};

struct Binding {
  LocationId location;
  ElfAddress address;
  /// The address is a return address, so the call before it is looked up.
  bool is_return = false;
  /// The address only stands for its function: the line, and what is inlined there, are unknown.
  bool function_only = false;

  ElfAddress meant() const { return is_return ? address - 1 : address; }
};

/// One module's locations that have yet to get their final frames.
struct ModuleBindings {
  ModuleId module;
  /// Null if the file is not at hand, or is not the one that ran.
  Binary* binary = nullptr;
  /// The locations, by what the input gave for them: only an address, what `perf script` printed,
  /// or a node of a call graph.
  std::vector<LocationId> raw;
  std::vector<LocationId> printed;
  std::vector<LocationId> graph_nodes;
  /// The raw and printed locations whose ELF address was found. A location that was printed without
  /// its module is listed for every binary that it could lie in.
  std::vector<Binding> placed;
};

using Bindings = std::map<ModuleId, ModuleBindings>;

/// Binds every location that lacks its final frames. That includes one which was stored with only a
/// symbol's name, if the file with its build id now has debug information for it.
Bindings bind_locations(Profile& profile, BinaryStore& binaries, WorkerPool& pool,
                        Diagnostics& diagnostics);

/// Stops using a binary that is not the recorded one. Warns, unless `reason` is empty.
void reject_binary(ModuleBindings& module, std::string_view reason, BinaryStore& binaries,
                   Diagnostics& diagnostics);

}  // namespace inlinegrind
