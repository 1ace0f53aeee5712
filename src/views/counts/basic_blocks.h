// A function's instructions with how often each ran, and what follows for those counts from its
// basic blocks: all the instructions of a block run equally often.
#pragma once

#include <span>
#include <vector>

#include "base/containers/id.h"
#include "binary/elf/instructions.h"
#include "model/cost_table.h"

namespace inlinegrind {

using CountedFileId = Id<struct CountedFileTag>;

/// Where a call or a jump went, and how often.
struct TakenBranch {
  CountedFileId file;
  ElfAddress target;
  Cost count = 0;
};

struct CountedInstruction : Instruction {
  explicit CountedInstruction(const Instruction& instruction) : Instruction(instruction) {}

  bool starts_block = false;
  /// It is a call that some sample's stack passes through, so it ran even if it has no cost.
  bool is_on_a_stack = false;
  /// Its self cost in the profile.
  Cost cost = 0;
  /// How often it ran. An estimate from samples is right only in proportion to other counts.
  Cost count = 0;
  std::vector<TakenBranch> taken;
};

/// The instruction that holds `address`, or null. `code` ascends.
CountedInstruction* instruction_over(std::span<CountedInstruction> code, ElfAddress address);

/// A block starts at the target of a direct jump, and after a jump or a return. A call ends none.
/// Padding that cannot be reached is a block of its own, since a jump table may lead behind it.
void mark_blocks(std::span<CountedInstruction> code);

/// Gives each instruction `scale` times the mean cost of its block as its count. That evens out
/// which of them are slow, and on which an interrupt happens to land. A block that is known to have
/// run gets at least 1.
void average_over_blocks(std::span<CountedInstruction> code, double scale);

}  // namespace inlinegrind
