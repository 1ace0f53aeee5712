// The assembler is told of random prologues, and writes their unwind tables. The rules that are
// read from those must find each register where the prologue put it.
#include "binary/arch/arm_unwind_index.h"

#include <doctest/doctest.h>
#include <fmt/ranges.h>

#include <map>

#include "support/needs.h"
#include "support/recording.h"
#include "unit/random.h"

namespace inlinegrind::arm_unwind_index_test {

using namespace std::string_view_literals;
using Places = std::map<int, int64_t>;

/// A frame as its prologue builds it. Places count from its top.
struct Prologue {
  std::string directives;
  int64_t size = 0;
  Places places;
  uint8_t base = kArmRegisters.stack_pointer;
  int64_t base_below_top = 0;
  /// The size after each step.
  std::vector<int64_t> sizes;

  void grow(const std::string& directive, int64_t bytes) {
    directives += directive + "\n";
    size += bytes;
    if (base == kArmRegisters.stack_pointer) base_below_top = size;
  }

  void push(uint64_t mask) {
    std::vector<std::string> names;
    for (int number = 14; number >= 0; --number) {
      if ((mask >> number & 1) == 0) continue;
      names.insert(names.begin(), fmt::format("r{}", number));
      places[number] = -size - 4 * std::ssize(names);
    }
    if (mask != 0) grow(fmt::format(".save {{{}}}", fmt::join(names, ", ")), 4 * std::ssize(names));
    sizes.push_back(size);
  }
};

Prologue random_prologue(test::Random& random) {
  Prologue frame;
  if (random.one_in(4)) frame.push(random.below(16));
  const uint64_t run_from_r4 = ((uint64_t{1} << random.below(9)) - 1) << 4;
  frame.push((random.one_in(2) ? run_from_r4 : random.below(512) << 4) | random.below(2) << 14);
  if (random.one_in(2)) {
    const auto first = random.pick(std::array{0, 8, 16});
    const auto count = static_cast<int>(random.between(1, 7));
    const bool is_old = first != 16 && random.one_in(3);
    frame.grow(fmt::format(".{} {{d{}-d{}}}", is_old ? "save" : "vsave", first, first + count),
               8 * (count + 1) + (is_old ? 4 : 0));
  }
  const auto locals =
      static_cast<int64_t>(4 * random.below(random.pick(std::array{1U, 64U, 200U, 99999U})));
  frame.grow(fmt::format(".pad #{}", locals), locals);
  if (random.one_in(3)) {
    const auto distance = static_cast<int64_t>(4 * random.below(40));
    frame.base = random.one_in(2) ? 7 : 11;
    frame.base_below_top -= distance;
    frame.directives += fmt::format(".setfp r{}, sp, #{}\n", frame.base, distance);
  }
  if (random.one_in(4)) frame.directives += ".personality routine\n";
  return frame;
}

Places places_of(const UnwindRule& rule) {
  Places places;
  for (const UnwindRule::Slot& slot : std::span(rule.slots).first(rule.slot_count))
    places[slot.saved_register] = slot.from_cfa;
  return places;
}

TEST_CASE("Arm's unwind index: rules find the registers of random prologues") {
  test::need_tools({"arm-linux-gnueabihf-gcc"});
  test::Random random(1);
  std::vector<Prologue> frames;
  std::string source = ".fpu neon\n.thumb\nroutine:\n";
  for (int index = 0; index < 400; ++index) {
    frames.push_back(random_prologue(random));
    if (random.one_in(10)) frames.back().directives = ".cantunwind\n";
    source += fmt::format("f{}: .fnstart\n{}nop\nnop\n.fnend\n", index, frames.back().directives);
  }
  test::Workspace workspace;
  workspace.write("frames.s", source);
  workspace.must("arm-linux-gnueabihf-gcc -shared -nostdlib frames.s -o frames.so");
  const auto symbols = test::symbols_of(workspace, "frames.so");
  const auto file = ElfFile::open(workspace.path("frames.so"));
  const ElfSection& exidx = *file->section(".ARM.exidx");
  const ElfSection& extab = *file->section(".ARM.extab");
  const ArmUnwindIndex tables{exidx.range.begin, exidx.bytes, extab.range.begin, extab.bytes};
  CHECK_FALSE(tables.instructions_at(ElfAddress(symbols.at("f0").start - 1)));
  for (size_t index = 0; index < frames.size(); ++index) {
    const Prologue& frame = frames[index];
    INFO(frame.directives);
    const ElfAddress start(symbols.at(fmt::format("f{}", index)).start);
    const std::optional<std::string> instructions = tables.instructions_at(start);
    CHECK(tables.instructions_at(start + 3) == instructions);
    REQUIRE(instructions.has_value() == (frame.directives != ".cantunwind\n"));
    if (!instructions) continue;
    const UnwindRule rule = arm_unwind_rule(*instructions, true).value();
    CHECK(rule.cfa_register == frame.base);
    CHECK(rule.cfa_offset == frame.base_below_top);
    CHECK(places_of(rule) == frame.places);
    CHECK(rule.return_in_register == !frame.places.contains(14));
    CHECK(rule.stages.empty());

    const std::vector<UnwindRule> stages = arm_unwind_rule(*instructions, false).value().stages;
    CHECK(stages.front() == rule);
    CHECK(stages.back().cfa_offset == 0);
    for (const int64_t size : frame.sizes)
      CHECK(std::ranges::count(stages, size, &UnwindRule::cfa_offset) > 0);
  }
}

TEST_CASE("Arm's unwind index: a refusal, a spare or a cut instruction gives no rule") {
  for (const std::string_view instructions :
       {"\x80\x00"sv, "\x9d"sv, "\x9f"sv, "\xb1\x00"sv, "\xb1\x11"sv, "\xb4"sv, "\xc7\x00"sv,
        "\xca"sv, "\xd8"sv, "\xff"sv, "\x84"sv, "\xb2\x80"sv, "\xb2\xff\xff\xff\xff\x7f"sv,
        // These count from a word that they have popped.
        "\xa3\x97"sv, "\x82\x00\x01"sv}) {
    CHECK_FALSE(arm_unwind_rule(instructions, true));
  }
  // Nothing after "finish" is read.
  CHECK(arm_unwind_rule("\x01\xb0\xff", true).value().cfa_offset == 8);
}

}  // namespace inlinegrind::arm_unwind_index_test
