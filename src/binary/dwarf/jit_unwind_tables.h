#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "binary/dwarf/unwind_table.h"
#include "binary/jit_symbols.h"

namespace inlinegrind {

/// The call-frame information that jitdumps hold. Their bytes must outlive it. Not thread-safe.
class JitUnwindTables {
 public:
  /// `offset` counts from the start of the code.
  std::optional<UnwindRule> rule_at(const JitCode& code, uint64_t offset);

 private:
  struct Table {
    std::unique_ptr<ElfFile> file;
    std::optional<UnwindTable> rules;
  };

  /// By the size of the code and its .eh_frame. All of CPython's trampolines share one.
  std::map<std::pair<uint64_t, std::string_view>, Table> tables_;
};

}  // namespace inlinegrind
