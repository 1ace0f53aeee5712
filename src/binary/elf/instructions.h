// Decodes the length and the control flow of instructions, for any machine whose Arch has a
// decoder.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "binary/elf/elf_file.h"

namespace inlinegrind {

enum class Flow : uint8_t { kNext, kCall, kReturn, kJump, kConditionalJump };

struct Instruction {
  ElfAddress address;
  uint8_t length = 0;
  Flow flow = Flow::kNext;
  /// `target` is the address of a word in memory that holds the real destination.
  bool through_slot = false;
  /// It is a string instruction with a prefix that repeats it.
  bool repeats = false;
  /// It is of the kind with which compilers fill the gap before aligned code.
  bool is_padding = false;
  /// For a call or a jump. Unknown if it depends on a register.
  ElfAddress target;

  ElfAddress end() const { return address + length; }
};

bool can_decode(const Arch& machine);

/// Empty if the machine is not supported or the bytes are no instruction.
std::optional<Instruction> decode_instruction(const ElfFile& file, ElfAddress address);

/// The instructions that start in `range`, up to the first that cannot be decoded.
std::vector<Instruction> decode_range(const ElfFile& file, ElfRange range);

/// Whether some call instruction could end at `address`.
bool follows_call(const ElfFile& file, ElfAddress address);

/// Finds the instructions that hold some ascending addresses, decoding no byte twice.
class InstructionSweep {
 public:
  explicit InstructionSweep(const ElfFile& file) : file_(file) {}

  /// `boundary` is the start of some instruction at or before `address`.
  std::optional<Instruction> containing(ElfAddress address, ElfAddress boundary);

 private:
  const ElfFile& file_;
  ElfAddress reached_{0};
};

}  // namespace inlinegrind
