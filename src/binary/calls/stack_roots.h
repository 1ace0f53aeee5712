#pragma once

#include "binary/calls/module_code.h"

// The code at which stacks begin: that of a program, of a thread and of a fiber.
namespace inlinegrind {

/// Whether a stack that reaches `address` lacks no caller that matters.
bool is_stack_root(ModuleCode& code, ElfAddress address);
/// The same for Go, whose code is not read.
bool is_go_root(Binary& binary, ElfAddress address);

/// Whether `return_address` is that of the call by which libc runs `main`.
bool returns_from_main(ModuleCode& code, ElfAddress return_address);

/// Whether no call left `return_address`: a library put it at the bottom of a fiber's new stack.
bool is_planted_return(ModuleCode& code, ElfAddress return_address);

/// Null unless the binary has one.
Routine* find_main(ModuleCode& code);

}  // namespace inlinegrind
