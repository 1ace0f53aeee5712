#pragma once

#include <string>
#include <vector>

#include "binary/binary_store.h"
#include "replay/process/locator.h"
#include "support/needs.h"
#include "support/symbolizer.h"

namespace inlinegrind {

/// x86-64 assembly, built into a library and mapped into a process that never runs.
struct AssembledCode {
  /// The library's file offsets are its ELF addresses, and it is loaded at this distance.
  static constexpr uint64_t kBias = 0x7f0000000000;
  static constexpr uint64_t kMappedBytes = 0x100000;

  explicit AssembledCode(const std::string& source) {
    test::need_x86_64();
    workspace.write("code.s", source + ".section .note.GNU-stack, \"\", @progbits\n");
    workspace.must("gcc -shared -nostdlib -Wl,--build-id=none code.s -o code.so");
    for (const test::Instruction& instruction : test::disassemble(workspace, "code.so"))
      addresses.push_back(instruction.address);
    space.map({profile.add_module({.path = workspace.path("code.so")}),
               {RuntimeAddress(kBias), kMappedBytes}});
  }

  LocationId locate(uint64_t address, bool is_return = false) {
    return locator.locate(space, RuntimeAddress(kBias + address), is_return);
  }
  uint64_t address_of(LocationId location) const {
    return profile.locations[location].offset.value();
  }

  test::Workspace workspace;
  /// Of each instruction of the source in turn, according to objdump.
  std::vector<uint64_t> addresses;
  Profile profile;
  Diagnostics diagnostics;
  WorkerPool pool{1};
  BinaryStore binaries{true, {}, pool, diagnostics};
  Locator locator{profile};
  AddressSpace space;
};

}  // namespace inlinegrind
