// The calls that a function makes, according to DWARF's call-site entries. Optimizing compilers
// write these for debuggers, and they need none of the machine code.
#pragma once

#include <absl/container/node_hash_map.h>

#include <string_view>
#include <vector>

#include "binary/binary.h"

namespace inlinegrind {

struct CallSite {
  /// Where the instruction starts and ends. Compilers give only one of the two.
  ElfAddress start;
  ElfAddress end;
  bool is_tail = false;
  /// The function that is called. Its name is empty for a call through a pointer, and its entry is
  /// unknown if the unit only declares it or has no one copy of it.
  std::string_view target_name;
  ElfAddress target_entry;
  bool is_target_declared = false;
};

struct FunctionCalls {
  std::vector<CallSite> sites;
  /// Whether the compiler can be trusted to have left none out.
  bool has_all_calls = false;
  bool has_all_tail_calls = false;
};

/// For the main thread.
class CallSites {
 public:
  explicit CallSites(Binary& binary) : binary_(binary) {}

  /// Those of the function over `address`, with all that is inlined into it. Null without DWARF.
  const FunctionCalls* of_function_at(ElfAddress address);

 private:
  /// The offset of a function's entry in DWARF.
  using EntryOffset = uint64_t;
  using Functions = std::vector<std::pair<ElfRange, EntryOffset>>;

  const Functions& functions_in(DwarfInfo::UnitOffset unit);

  Binary& binary_;
  absl::node_hash_map<DwarfInfo::UnitOffset, Functions> by_unit_;
  absl::node_hash_map<EntryOffset, FunctionCalls> by_function_;
};

}  // namespace inlinegrind
