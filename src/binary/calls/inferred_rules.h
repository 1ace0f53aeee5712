#pragma once

#include <optional>

#include "binary/binary.h"

namespace inlinegrind {

/// Works out from x86-64 code the rule that its call-frame information would give, for a C library
/// such as musl, or assembly, that has none. `address` starts an instruction, and `is_return` says
/// that a call ends there. Empty if the code leaves a doubt.
std::optional<UnwindRule> infer_unwind_rule(Binary& binary, ElfAddress address, bool is_return);

/// Whether `address` lies in the few x86-64 instructions with which a program or a thread begins.
bool is_first_code(const ElfFile& file, ElfAddress address);

}  // namespace inlinegrind
