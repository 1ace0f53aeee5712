// Recognizes the code at which stacks begin: the start of a program, of a thread or of a fiber.
#pragma once

#include "binary/calls/module_code.h"

namespace inlinegrind {

/// Whether a stack that reaches `address` lacks no caller that matters.
bool is_stack_root(ModuleCode& code, ElfAddress address);
/// The same by the symbol alone, for code that is not read: Go's, and that of a machine without
/// Idioms.
bool is_root_by_name(Binary& binary, ElfAddress address);

/// Whether `return_address` lies in the start_thread of a stripped glibc, on a machine where that
/// has no unwind tables.
bool returns_to_thread_entry(Binary& binary, ElfAddress return_address);

/// Whether `return_address` is that of the call by which libc runs `main`.
bool returns_from_main(ModuleCode& code, ElfAddress return_address);

/// Whether a library wrote `return_address` at the bottom of a fiber's new stack, so that no call
/// pushed it.
bool is_planted_return(ModuleCode& code, ElfAddress return_address);

/// Null unless the binary has one.
Routine* find_main(ModuleCode& code);

}  // namespace inlinegrind
