#pragma once

#include <string>

#include "support/workspace.h"

// tests/programs/tolls.cpp, from which the profiles for compilers and for BOLT are made.
namespace test {

inline const std::string kProfilingClang =
    "clang++-19 -O2 -gline-tables-only -gdwarf-4 -fdebug-info-for-profiling";

// Builds it as ./tolls.
void build_tolls(Workspace& workspace, const std::string& compiler = kProfilingClang);

// Runs ./tolls on 10,000 vehicles under Valgrind, into valgrind.cg.
void simulate_tolls(Workspace& workspace,
                    const std::string& options = "--dump-instr=yes --collect-jumps=yes");

}  // namespace test
