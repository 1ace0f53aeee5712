// Disassembles the machines for which we have no disassembler, by running their objdump.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "binary/binary.h"
#include "binary/elf/disassembly.h"

namespace inlinegrind {

/// An instruction, or a word of data among them.
struct ObjdumpLine {
  ElfAddress address;
  Assembly assembly;
  bool is_call = false;
};

/// Whether it is objdump that lists this machine's code.
bool needs_objdump(const Arch& machine);

/// Gathers the ranges to list first, so that one process serves all those of a binary.
class Objdump {
 public:
  /// Ignores a binary whose machine does not need objdump.
  void request(Binary& binary, ElfRange range);
  /// Notes each machine for which no objdump is found.
  void run(Diagnostics& diagnostics);

  /// By address. Empty if the range was not listed.
  std::span<const ObjdumpLine> lines_in(const Binary& binary, ElfRange range) const;

 private:
  struct Job {
    Binary* binary = nullptr;
    std::map<ElfAddress, ElfRange> ranges;
    std::vector<ObjdumpLine> lines;
  };

  std::map<const Binary*, Job> jobs_;
};

}  // namespace inlinegrind
