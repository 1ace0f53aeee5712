// One binary, with everything that can be read from it: symbols, DWARF, unwind rules and build
// notes.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "binary/dwarf/dwarf_info.h"
#include "binary/dwarf/unwind_table.h"
#include "binary/search/file_search.h"
#include "binary/symbols/build_notes.h"
#include "binary/symbols/go_table.h"
#include "binary/symbols/pseudo_probes.h"

namespace inlinegrind {

/// A module's verified file with its debug file. Each part is loaded when first needed, on any
/// thread; a damaged part gives a warning and stays empty.
class Binary {
 public:
  Binary(Module module, std::unique_ptr<ElfFile> file, const FileSearch& search, WorkerPool& pool,
         Diagnostics& diagnostics);

  const ElfFile& file() const { return *file_; }

  /// Translates an offset as the module's locations hold it. Unknown if it is not in code.
  ElfAddress address_of(FileOffset offset);
  /// The reverse, for user code.
  FileOffset offset_of(ElfAddress address) const { return file_->offset_of(address); }

  const SymbolTable& symbols();
  /// The files whose tables those are from: the binary, and any debug file or MiniDebugInfo.
  std::vector<const ElfFile*> symbol_files();
  /// Null if there is no DWARF.
  DwarfInfo* dwarf();
  const PseudoProbes& probes();
  /// Fills in the frames from Go's own table, if there is one. For one thread at a time.
  void resolve_from_go_table(Resolution& one);

  /// For one thread only.
  UnwindTable& unwind_table();
  /// A table of its own, for another thread.
  UnwindTable open_unwind_table() { return {*file_, debug_file()}; }
  BuildFlags build_flags(ElfAddress address, std::string_view source_file);
  /// Whether it was linked by a linker that is capable of identical code folding (ICF).
  bool linker_has_icf() const;

  /// Lets the pool's idle threads load what resolving will need.
  void load_ahead();

 private:
  const ElfFile* debug_file();
  /// The file that has this section, the binary or else the debug file.
  const ElfFile& holder_of(std::string_view section);
  DwarfInfo* unloaded_dwarf();
  GoTable& go_table();
  void warn_of_go_table(const Error& error);
  uint64_t kernel_shift();

  Module module_;
  std::unique_ptr<ElfFile> file_;
  const FileSearch& search_;
  WorkerPool& pool_;
  Diagnostics& diagnostics_;
  Lazy<std::unique_ptr<ElfFile>> debug_file_;
  std::unique_ptr<ElfFile> shared_debug_file_;
  std::unique_ptr<ElfFile> mini_debug_file_;
  Lazy<SymbolTable> symbols_;
  Lazy<std::unique_ptr<DwarfInfo>> dwarf_;
  Lazy<PseudoProbes> probes_;
  Lazy<GoTable> go_table_;
  Lazy<UnwindTable> unwind_table_;
  Lazy<BuildNotes> build_notes_;
  Lazy<uint64_t> kernel_shift_;
};

}  // namespace inlinegrind
