// Turns the addresses in one DWARF unit into their chains of inlined calls.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <span>
#include <string>

#include "binary/dwarf/line_table.h"
#include "binary/dwarf/scope_names.h"
#include "binary/dwarf/split_file.h"
#include "binary/source_frames.h"

namespace inlinegrind {

/// One thread's libdw handle on a debug file. It owns the functions and paths that its resolutions
/// point to.
class UnitResolver {
 public:
  struct Source {
    DwarfHandle dwarf;
    LineSections lines;
    /// .debug_addr
    std::string_view addresses;
  };

  /// `shared` is the dwz file, if there is one. `file` tells live code from discarded.
  UnitResolver(const ElfFile& file, Source main, Source shared);

  Dwarf* dwarf() const { return main_.dwarf.get(); }

  /// Fills in the frames and boundaries of `resolutions`, whose ascending addresses lie in the
  /// unit. A frame has no function where the unit has a line but no entry for the address. Returns
  /// the name of a split unit's file if that is missing. Throws Error on damaged DWARF.
  std::string resolve(Dwarf_Off unit, std::span<Resolution* const> resolutions, FrameDetail detail);

  /// The compiler and its options.
  std::string_view producer(Dwarf_Off unit);

 private:
  /// A unit's root. With split DWARF, ranges and lines stay with the skeleton.
  struct Unit {
    Dwarf_Die skeleton;
    Dwarf_Die entries;
    bool split_file_missing = false;
    /// What the addresses of `entries` count from.
    uint64_t base = 0;
  };

  Unit open_unit(Dwarf_Off offset);
  template <class Visit>
  void for_each_code_range(Dwarf_Die& entry, Visit visit) const {
    for_each_range(entry, [&](ElfRange range) {
      visit(ElfRange{range.begin + unit_.base, range.end + unit_.base});
    });
  }
  void find_functions(Dwarf_Die& scope, bool everywhere, size_t depth);
  void enter_function(Dwarf_Die& function);
  void enter_inlined(Dwarf_Die& scope, std::span<Resolution* const> inside, size_t level,
                     size_t depth);
  void add_lines();
  const SourceFunction* function_of(Dwarf_Die& instance);
  void name_from_scopes(const FunctionEntries& entries, SourceFunction& function);
  LineTable* line_table(Dwarf_CU* unit);
  const std::string* file_of(Dwarf_CU* unit, uint64_t number);

  const ElfFile& file_;
  /// Before `main_`, whose handle refers to it and so must end first.
  Source shared_;
  Source main_;
  absl::flat_hash_map<Dwarf_Off, std::unique_ptr<JoinedSplitFile>> joined_files_;
  EntrySkimmer skimmer_{main_.lines.swapped};
  ScopeNames scopes_{skimmer_};
  FunctionArena functions_;
  absl::flat_hash_map<const void*, const SourceFunction*> function_by_entry_;
  absl::flat_hash_map<Dwarf_CU*, std::unique_ptr<LineTable>> line_tables_;

  // The unit being resolved.
  Unit unit_{};
  std::span<Resolution* const> pending_;
  FrameDetail detail_ = FrameDetail::kLines;
  size_t unclaimed_ = 0;
};

}  // namespace inlinegrind
