// Call-frame information (CFI) from binaries and jitdumps, as one rule for each address. The CFA,
// or canonical frame address, is the stack pointer that the caller had before its call.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "binary/elf/elf_file.h"
#include "binary/symbols/jit_symbols.h"

namespace inlinegrind {

/// The most registers that any machine needs for unwinding, by DWARF's numbers.
constexpr size_t kRegisterCount = 33;

struct CfiOperation {
  uint8_t code;
  uint64_t first;
  uint64_t second;
  bool operator==(const CfiOperation&) const = default;
};
using CfiExpression = std::vector<CfiOperation>;

/// How to get the caller's registers at one address. Registers not listed keep their values.
struct UnwindRule {
  struct Slot {
    uint8_t saved_register;
    int32_t from_cfa;
    bool operator==(const Slot&) const = default;
  };
  struct Computed {
    uint8_t saved_register;
    /// Starts with the CFA on its stack. Gives the value itself, or where it is stored.
    CfiExpression expression;
    bool gives_value;
    bool operator==(const Computed&) const = default;
  };

  uint8_t cfa_register = 0;
  /// The stack ends here.
  bool outermost = false;
  /// The "caller" was interrupted by a signal, at the very address recovered.
  bool signal_frame = false;
  /// The link register still holds the return address.
  bool return_in_register = false;
  /// The rule was inferred from the code, and is trusted only if it gives an address that follows a
  /// call.
  bool is_inferred = false;
  /// A clone system call has just returned. If its result is 0, this is a new thread's first frame.
  bool follows_clone = false;
  int64_t cfa_offset = 0;
  /// Replaces register and offset if it is not empty.
  CfiExpression cfa_expression;
  std::vector<Computed> computed;
  /// The slots are stored inline, because following a pointer for each frame would dominate
  /// unwinding.
  uint8_t slot_count = 0;
  std::array<Slot, kRegisterCount> slots{};
  /// If this is not empty, the function may be building its frame or taking it down, and its table
  /// does not say how far it has come. Here is a rule for each stage, the whole frame included.
  std::vector<UnwindRule> stages;

  void add_slot(uint8_t saved_register, int32_t from_cfa) {
    slots.at(slot_count++) = {saved_register, from_cfa};
  }
  bool operator==(const UnwindRule&) const = default;
};

/// A binary's call-frame information. It is not read if the machine has no Unwinding. Not
/// thread-safe.
class UnwindTable {
 public:
  /// `debug` is the separate debug file, or null.
  UnwindTable(const ElfFile& file, const ElfFile* debug);
  UnwindTable(UnwindTable&& other) noexcept;
  ~UnwindTable();

  /// Holds for exactly this address: after DW_CFA_restore_state libdw misreports a rule's range.
  std::optional<UnwindRule> rule_at(ElfAddress address);

 private:
  class Source;

  std::optional<UnwindRule> rule_without_cfi(ElfAddress address) const;

  const ElfFile& file_;
  std::vector<std::unique_ptr<Source>> sources_;
  bool may_omit_epilogues_ = false;
};

/// The extent of the function over `address` according to .eh_frame_hdr, which survives stripping.
std::optional<ElfRange> unwound_range_at(const ElfFile& file, ElfAddress address);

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
