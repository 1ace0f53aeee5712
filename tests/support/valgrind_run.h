#pragma once

#include <string>

#include "support/callgrind.h"
#include "support/workspace.h"

namespace test {

// Builds tests/programs/two_halves.c as ./halves and profiles it into valgrind.cg.
Callgrind profile_two_halves(Workspace& workspace,
                             const std::string& options = "--dump-instr=yes --collect-jumps=yes",
                             const std::string& compiler = "gcc -O2 -g");

// A function's name without the ` [...]` that tells it from its namesakes.
std::string without_suffix(const std::string& name);

}  // namespace test
