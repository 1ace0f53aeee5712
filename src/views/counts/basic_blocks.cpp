#include "views/counts/basic_blocks.h"

#include <algorithm>
#include <cmath>

namespace inlinegrind {

CountedInstruction* instruction_over(std::span<CountedInstruction> code, ElfAddress address) {
  const auto found = std::ranges::partition_point(
      code, [&](const CountedInstruction& one) { return one.end() <= address; });
  return found != code.end() && found->address <= address ? &*found : nullptr;
}

void mark_blocks(std::span<CountedInstruction> code) {
  bool follows_branch = true;
  bool is_unreached = false;
  for (CountedInstruction& one : code) {
    if (follows_branch || (is_unreached && !one.is_padding)) one.starts_block = true;
    follows_branch = one.flow != Flow::kNext && one.flow != Flow::kCall;
    is_unreached =
        one.flow == Flow::kJump || one.flow == Flow::kReturn || (is_unreached && one.is_padding);
    if (!follows_branch || one.through_slot) continue;
    if (CountedInstruction* target = instruction_over(code, one.target))
      target->starts_block = true;
  }
}

void average_over_blocks(std::span<CountedInstruction> code, double scale) {
  for (auto first = code.begin(); first != code.end();) {
    const std::span block(
        first, std::ranges::find_if(first + 1, code.end(), &CountedInstruction::starts_block));
    Cost cost = 0;
    for (const CountedInstruction& one : block) cost += one.cost;
    const bool has_run = cost > 0 || std::ranges::any_of(block, &CountedInstruction::is_on_a_stack);
    const Cost mean =
        std::llround(scale * static_cast<double>(cost) / static_cast<double>(block.size()));
    for (CountedInstruction& one : block) one.count = std::max<Cost>(mean, has_run ? 1 : 0);
    first = block.end();
  }
}

}  // namespace inlinegrind
