#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/diagnostics.h"
#include "binary/elf/symbol_table.h"
#include "binary/search/file_search.h"

namespace inlinegrind {

/// A kernel's symbol list, in the format of /proc/kallsyms or System.map.
class Kallsyms {
 public:
  /// The list for a recorded kernel: --kallsyms, perf's cached copy or the running kernel's.
  /// Null if there is none that fits.
  static std::unique_ptr<Kallsyms> find(const KernelImage& kernel, const FileSearch& search,
                                        Diagnostics& diagnostics);

  /// Empty if the address has no name, or lies in a module that may have been loaded elsewhere.
  std::string_view name_at(RuntimeAddress address, bool in_module) const;

 private:
  /// Returns where the list has `anchor_symbol`.
  std::optional<uint64_t> parse(std::string text, std::string_view anchor_symbol);

  std::string text_;
  SymbolTable symbols_;
  uint64_t shift_ = 0;
};

}  // namespace inlinegrind
