#include "views/counts/basic_blocks.h"

#include <doctest/doctest.h>

#include "unit/random.h"
#include "views/counts/block_flow.h"

namespace inlinegrind::unit_basic_blocks {

constexpr uint8_t kLength = 4;

ElfAddress address_at(size_t index) { return ElfAddress(0x1000 + kLength * index); }

// Random code is run along random paths, and each instruction that runs is one sample.
TEST_CASE(
    "basic blocks: averaging gives back the counts, whichever instruction of a block got the "
    "cost") {
  test::Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const size_t size = random.between(1, 40);
    std::vector<CountedInstruction> code;
    for (size_t index = 0; index < size; ++index) {
      Instruction one{address_at(index), kLength};
      if (index + 1 == size || random.one_in(12)) {
        one.flow = Flow::kReturn;
      } else if (random.one_in(3)) {
        one.flow = random.pick(std::array{Flow::kCall, Flow::kJump, Flow::kConditionalJump});
        one.target = address_at(random.between(one.flow == Flow::kJump ? index + 1 : 0, size - 1));
      }
      code.emplace_back(one);
    }
    std::vector<Cost> runs(size);
    for (int entry = 0; entry < 20; ++entry) {
      for (size_t at = 0; ++runs[at], code[at].flow != Flow::kReturn;) {
        const Flow flow = code[at].flow;
        const bool jumps =
            flow == Flow::kJump || (flow == Flow::kConditionalJump && random.one_in(4));
        at = jumps ? (code[at].target - address_at(0)) / kLength : at + 1;
      }
    }
    mark_blocks(code);
    size_t first = 0;
    for (size_t index = 0; index < size; ++index) {
      if (code[index].starts_block) first = index;
      code[random.between(first, index)].cost += runs[index];
    }
    average_over_blocks(code, 10);
    for (size_t index = 0; index < size; ++index) CHECK(code[index].count == 10 * runs[index]);
  }
}

TEST_CASE("basic blocks: padding before a jump table's case takes none of its count") {
  std::vector<CountedInstruction> code;
  for (const Flow flow : {Flow::kJump, Flow::kNext, Flow::kNext, Flow::kNext, Flow::kReturn,
                          Flow::kCall, Flow::kReturn})
    code.emplace_back(Instruction{address_at(code.size()), kLength, flow});
  code[1].is_padding = code[2].is_padding = true;
  code[3].cost = 8;
  code[5].is_on_a_stack = true;
  mark_blocks(code);
  average_over_blocks(code, 1);
  std::vector<Cost> counts(code.size());
  std::ranges::transform(code, counts.begin(), &CountedInstruction::count);
  CHECK(counts == std::vector<Cost>{0, 0, 0, 4, 4, 1, 1});
}

TEST_CASE(
    "basic blocks: a block without samples shares in the flow that must pass it, and a cold one "
    "none") {
  // Each pair is a block. The first and the third may jump to the fifth, which never runs.
  std::vector<CountedInstruction> code;
  for (const Flow flow : {Flow::kConditionalJump, Flow::kJump, Flow::kConditionalJump,
                          Flow::kReturn, Flow::kReturn}) {
    code.emplace_back(Instruction{address_at(code.size()), kLength});
    code.emplace_back(
        Instruction{.address = address_at(code.size()), .length = kLength, .flow = flow});
  }
  code[1].target = code[5].target = address_at(8);
  code[3].target = address_at(4);
  for (const size_t sampled : {0, 2, 6}) code[sampled].cost = 200;
  mark_blocks(code);
  average_over_blocks(code, 1000);
  REQUIRE(code[4].count == 0);
  balance_flow(code, 1000, true);
  // All four ran 100,000 times, and a block's own samples keep some of their weight.
  for (size_t index = 0; index < 8; ++index) {
    CHECK(code[index].count > 100'000 / 3);
    CHECK(code[index].count < 110'000);
  }
  CHECK(code[8].count == 0);
}

TEST_CASE("basic blocks: of two ways without samples, one whose call is on no stack did not run") {
  const auto counts_of = [](bool has_stacks) {
    // A test leads to a plain block or to one with a call, and both go on to the return.
    std::vector<CountedInstruction> code;
    for (const Flow flow : {Flow::kNext, Flow::kConditionalJump, Flow::kNext, Flow::kJump,
                            Flow::kCall, Flow::kNext, Flow::kNext, Flow::kReturn})
      code.emplace_back(Instruction{address_at(code.size()), kLength, flow});
    code[1].target = address_at(4);
    code[3].target = address_at(6);
    code[0].cost = code[6].cost = 200;
    mark_blocks(code);
    average_over_blocks(code, 1000);
    balance_flow(code, 1000, has_stacks);
    return std::pair(code[2].count, code[4].count);
  };
  const auto [plain, calling] = counts_of(true);
  CHECK(plain > 100'000 / 3);
  CHECK(calling == 0);
  // Without stacks, nothing tells the two apart.
  CHECK(counts_of(false).first == counts_of(false).second);
}

}  // namespace inlinegrind::unit_basic_blocks
