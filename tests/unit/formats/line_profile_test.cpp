#include "formats/llvm_profile/line_profile.h"

#include <doctest/doctest.h>

#include <array>

namespace inlinegrind::unit_line_profile {

// One part in LLVM's prefix encoding, and its width in bits.
std::pair<uint32_t, unsigned> encoded(uint32_t part) {
  if (part == 0) return {1, 1};
  if (part < 32) return {2 * part, 7};
  return {part / 32 * 128 + 64 + part % 32 * 2, 14};
}

TEST_CASE("line profile: a discriminator's parts come back in each of their widths") {
  CHECK(Discriminator(0).duplication == 1);
  CHECK(Discriminator(33).base == 0);
  CHECK(Discriminator(33).duplication == 8);
  for (const uint32_t base : {0U, 1U, 31U, 32U, 77U, 4095U}) {
    for (const uint32_t duplication : {2U, 31U, 32U, 128U, 4095U}) {
      const auto [low, width] = encoded(base);
      const Discriminator parts(low | encoded(duplication).first << width);
      CHECK(parts.base == base);
      CHECK(parts.duplication == duplication);
    }
  }
}

TEST_CASE(
    "line profile: counts beyond 32 bits keep their proportions, and what ran stays above 0") {
  const SourceFunction function{.line = 10, .compiled_name = "work"};
  LineProfile profile;
  const std::array<Cost, 4> counts = {Cost{3} << 40, Cost{1} << 40, 1, 0};
  for (uint32_t offset = 0; offset < counts.size(); ++offset) {
    profile.add_instruction(std::array{SourceFrame{&function, nullptr, 10 + offset}},
                            counts[offset], 1);
  }
  profile.end_symbol();
  Output output("-");
  output.hold();
  profile.print(output);
  std::string_view text = output.held();
  take_line(text);
  std::array<double, 4> printed{};
  for (double& count : printed)
    count = static_cast<double>(*parse_number(take_line(text).substr(4)));
  CHECK(printed[0] < 0x1p32);
  CHECK(printed[0] / printed[1] == doctest::Approx(3));
  CHECK(printed[2] == 1);
  CHECK(printed[3] == 0);
}

TEST_CASE("line profile: a name that would be read as something else is not held") {
  for (const std::string_view name :
       {"work", "", "7up", "#note", "[context]", " deeper", "two\nlines"}) {
    const SourceFunction function{.line = 1, .compiled_name = name};
    CHECK(LineProfile::can_hold(std::array{SourceFrame{&function}}) == (name == "work"));
  }
}

}  // namespace inlinegrind::unit_line_profile
