// The unwind tables of 32-bit Arm's exception ABI (EHABI), which stand where other machines have
// .eh_frame and survive stripping. .ARM.exidx lists functions by address. Each has a few one-byte
// instructions that undo its prologue, in the entry itself or in .ARM.extab.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "binary/arch/arch.h"

namespace inlinegrind {

/// Thumb code keeps its frame pointer in r7, and Arm code in r11. Neither points to a fixed place
/// in the frame, so it serves only where a rule names it.
inline constexpr RegisterNames kArmRegisters{13, 7, 14, 15, 0, 0xff0};

/// Of a little-endian file.
struct ArmUnwindIndex {
  ElfAddress index_at;
  std::string_view index;
  ElfAddress table_at;
  std::string_view table;

  /// The instructions for the code at `address`. Empty if it has no entry, or one that is damaged
  /// or says that it cannot be unwound.
  std::optional<std::string> instructions_at(ElfAddress address) const;
};

/// The instructions describe the whole frame, as it is at each of the function's calls. Anywhere
/// else the rule gets stages. Empty if they refuse to unwind, or do what a rule cannot express.
std::optional<UnwindRule> arm_unwind_rule(std::string_view instructions, bool at_call);

}  // namespace inlinegrind
