#pragma once

#include <Zydis/Zydis.h>

#include <span>
#include <string>

namespace inlinegrind {

struct AttMnemonic {
  std::string text;
  /// The name tells the last operand, as "cmpltsd" does its immediate.
  bool holds_last_operand = false;
};

/// The name that objdump gives an instruction. `operands` are those that Intel's manual shows, in
/// its order, which Zydis follows in names too.
AttMnemonic att_mnemonic(const ZydisDecodedInstruction& instruction,
                         std::span<const ZydisDecodedOperand> operands);

}  // namespace inlinegrind
