#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "support/workspace.h"

namespace test {

struct SourceFrame {
  std::string function;  // the linkage name where there is one; "??" if unknown
  std::string file;
  std::uint64_t line = 0;
};

// llvm-symbolizer's frames for ELF addresses, innermost first.
std::map<std::uint64_t, std::vector<SourceFrame>> llvm_symbolize(
    Workspace& workspace, const std::string& binary, const std::set<std::uint64_t>& addresses);

struct Instruction {
  std::uint64_t address = 0;
  std::uint64_t next = 0;  // the address of the following instruction
  std::string text;        // as in "call 1040 <hypot@plt>", with single blanks
};

// objdump's listing of one symbol or, if that is empty, of the whole file.
std::vector<Instruction> disassemble(Workspace& workspace, const std::string& binary,
                                     const std::string& symbol = "");

}  // namespace test
