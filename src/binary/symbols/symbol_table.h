// A binary's function symbols by address, with the aliases at each address ranked.
#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "binary/elf/elf_file.h"

namespace inlinegrind {

struct Symbol {
  ElfRange range;
  /// Without its version.
  std::string_view name;
  bool is_local = false;
  bool is_weak = false;
  /// Kept for old programs only: "name@VERSION" as opposed to "name@@VERSION".
  bool is_compatibility = false;
  bool is_sized = true;
  /// The name is Go's and is used as it stands: there "main.cold" is not a part of "main".
  bool is_verbatim = false;
  /// It was `static` in the source, as opposed to made local by the linker because it is not
  /// exported.
  bool is_static = false;

  /// Without a clone suffix.
  std::string_view plain_name() const;
  std::string demangled_name() const;
};

/// Ranks two names for one address: hypot is better known than __hypot and hypotf32x.
bool is_better_known(const Symbol& one, const Symbol& other);

/// The symbols of code, by address. The files and names that it was given must outlive it.
class SymbolTable {
 public:
  /// Adds a file's symbols, and names for its PLT stubs.
  void add_file(const ElfFile& file);
  void add(const Symbol& symbol) { symbols_.push_back(symbol); }
  /// Call once, after adding. A symbol without a size ends at the next, or where its range does.
  void finish();

  /// The innermost symbol over `address` with its aliases, the most recognizable first.
  std::span<const Symbol> at(ElfAddress address) const;
  /// Like at(), but quick where `previous`, an earlier result, still fits.
  std::span<const Symbol> at(ElfAddress address, std::span<const Symbol> previous) const {
    const Symbol* next = previous.data() + previous.size();
    const bool fits = !previous.empty() && previous[0].range.contains(address) &&
                      (next == symbols_.data() + symbols_.size() || address < next->range.begin);
    return fits ? previous : at(address);
  }
  const std::vector<Symbol>& all() const { return symbols_; }

 private:
  void add_section(const ElfFile& file, const ElfSection& table);

  std::vector<Symbol> symbols_;
  std::deque<std::string> made_names_;
  /// Stubs of indirect functions, which take the name of the symbol at their resolver.
  std::vector<std::pair<ElfRange, ElfAddress>> indirect_stubs_;
};

/// The kernel names the padding before each function. No call lies there, so a frame that seems to
/// return from it was interrupted at the function's first instruction.
inline bool is_kernel_padding(std::string_view symbol) {
  return symbol.starts_with("__pfx_") || symbol.starts_with("__cfi_");
}

/// The demangled names of the different functions whose identical code the linker or the compiler
/// merged (ICF). Empty if `aliases` are only names of one function.
std::vector<std::string> icf_functions(std::span<const Symbol> aliases, bool linker_has_icf);

}  // namespace inlinegrind
