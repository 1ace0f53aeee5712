// A function's machine code as data: each instruction with its costs, its inlined frames and its
// source line. Nothing here prints.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "binary/symbols/pseudo_probes.h"
#include "views/source_files.h"

namespace inlinegrind {

struct InstructionCosts {
  Cost self = 0;
  /// The cost of the functions that this instruction calls.
  Cost in_callees = 0;
  Cost executions = 0;
  JumpCounts jumps;
};

struct ListedLine {
  std::string path;
  uint32_t number = 0;
  /// Empty if the file's text is withheld.
  std::string text;
};

/// One of LLVM's pseudo probes.
struct ListedProbe {
  Probe probe;
  std::string function;
  /// The inlined calls that lead to it, outermost first: each caller, and its call's probe index.
  std::vector<std::pair<std::string, uint64_t>> calls;
  /// How often its block ran, if instructions were counted.
  std::optional<Cost> count;
};

struct ListedInstruction {
  /// 0 in a profile that has only lines.
  uint64_t address = 0;
  InstructionCosts costs;
  std::string assembly;
  /// The innermost frame's line, or null. The instructions of one line share one object.
  const ListedLine* line = nullptr;
  /// The short names of the inlined functions that it lies in, outermost first.
  std::vector<std::string> inlined;
  std::vector<ListedProbe> probes;
  /// For each of `inlined`, the line that calls it, or null. Empty where the code is not at hand.
  std::vector<const ListedLine*> call_lines;
  /// Where a direct jump leads, or 0.
  uint64_t jump_target = 0;
  /// For a call that the profile knows only by where it returns to, that address. Else 0.
  uint64_t return_address = 0;
};

/// A symbol that holds code of the listed function. If it is the function's own symbol, all of its
/// instructions are listed. Otherwise only those of the inlined copy are.
struct ListedSymbol {
  ModuleId module;
  std::string name;
  BuildFlags build_flags;
  std::vector<ListedInstruction> instructions;
  /// Whether it is the function's own.
  bool is_own = false;
};

/// "GNU C17 12.2.0 -O2 (from DWARF)"
std::string describe(const BuildFlags& flags);

struct Listing {
  FunctionId function;
  Cost self = 0;
  /// With the functions that are inlined into it, but not those that it calls.
  Cost with_inlined = 0;
  std::vector<ListedSymbol> symbols;
  /// The addresses or lines that have costs, but whose machine code is not at hand.
  std::vector<ListedInstruction> without_code;
};

struct ListingContext {
  const Profile& profile;
  EventId event;
  BinaryStore& binaries;
  WorkerPool& pool;
  Diagnostics& diagnostics;
  const NamePolicy& names;
  /// Null leaves the lines without text.
  SourceFiles* sources;
  /// False lists each function by its own symbols alone.
  bool lists_inlined_copies = true;
};

/// Calls `visit` for each of `functions` that has a cost or a count, in their order. A listing is
/// large, so it lasts only for that call.
void for_each_listing(const ListingContext& context, std::span<const FunctionId> functions,
                      const std::function<void(const Listing&)>& visit);

/// Each function's self cost, without what is inlined into it.
IdVector<FunctionId, Cost> self_costs_by_function(const Profile& profile, EventId event);

}  // namespace inlinegrind
