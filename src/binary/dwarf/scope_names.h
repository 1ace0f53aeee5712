// Builds a function's qualified name from the DWARF entries around it.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include <string>
#include <vector>

#include "binary/dwarf/entry_skimmer.h"

namespace inlinegrind {

/// The attributes of a function, gathered from a concrete instance, its abstract origin and its
/// declaration.
struct FunctionEntries {
  explicit FunctionEntries(Dwarf_Die instance);

  std::string_view name;
  std::string_view linkage_name;
  /// The entry that stands inside the function's scope.
  Dwarf_Die declaration;
  /// The file number belongs to the unit of the entry that gave it.
  Dwarf_CU* file_unit = nullptr;
  uint64_t file = 0;
  uint32_t line = 0;
  uint32_t column = 0;
  /// One of the functions that GCC makes of a coroutine. The linkage name and the place are then
  /// the coroutine's.
  bool is_coroutine_piece = false;

 private:
  void take_place(Dwarf_Die& entry);
  void find_coroutine(Dwarf_Die& entry);
};

/// Qualifies the names of functions that have no mangled one, such as GCC's static functions and
/// lambdas. It remembers entries, and so serves one libdw handle while that is open.
class ScopeNames {
 public:
  explicit ScopeNames(EntrySkimmer& skimmer) : skimmer_(skimmer) {}

  struct Qualified {
    std::string name;
    /// A type unit could not be read, or template arguments are only given as entries.
    bool is_incomplete = false;
  };
  Qualified qualified_name(const FunctionEntries& function);
  /// Where the type that has this member is declared, or 0.
  uint32_t line_of_type_around(Dwarf_Die member);

 private:
  struct UnnamedType {
    uint64_t column = 0;
    const void* entry = nullptr;
  };
  using UnnamedTypes = absl::flat_hash_map<uint64_t, std::vector<UnnamedType>>;

  std::string qualify(const FunctionEntries& function, int depth);
  std::string scope_prefix(Dwarf_Die entry, uint32_t line, int depth);
  std::string type_name(Dwarf_Die type, uint32_t member_line);
  std::string place_in_line(Dwarf_Die type, uint64_t line);
  void list_unnamed_types(Dwarf_Die& scope, UnnamedTypes& types, int depth);
  void check_arguments(Dwarf_Die entry, std::string_view name);
  std::vector<Dwarf_Die> scopes_around(Dwarf_Die entry);
  /// The children's addresses, which ascend.
  const std::vector<void*>& children(Dwarf_Die& scope);

  EntrySkimmer& skimmer_;
  absl::flat_hash_map<const void*, std::vector<void*>> children_;
  /// For each function or other scope, its unnamed types by line.
  absl::flat_hash_map<const void*, UnnamedTypes> unnamed_types_;
  bool is_incomplete_ = false;
};

}  // namespace inlinegrind
