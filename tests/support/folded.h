#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "support/workspace.h"

namespace test {

// Folded stacks. A `chain` is one or more adjacent frames, outermost first, as in "main;draw".
struct Folded {
  std::map<std::string, std::uint64_t> stacks;

  [[nodiscard]] std::uint64_t total() const;
  [[nodiscard]] std::uint64_t inclusive(std::string_view chain) const;
  [[nodiscard]] std::uint64_t self(std::string_view chain) const;
  // The total without the marks for time that no sample stands for.
  [[nodiscard]] std::uint64_t sampled() const {
    return total() - inclusive("[unsampled]") - inclusive("[kernel]");
  }

  // inclusive() as a fraction of total().
  [[nodiscard]] double share(std::string_view chain) const;

  // The stacks that contain `chain`.
  [[nodiscard]] Folded with(std::string_view chain) const;

  // Whether `part` occurs anywhere, also within a name.
  [[nodiscard]] bool mentions(std::string_view part) const;

  // One line a stack, for failure messages and comparisons.
  [[nodiscard]] std::string text() const;
};

// Throws on a malformed line or a repeated stack.
Folded parse_folded(std::string_view text);

// Runs `inlinegrind -f folded ARGUMENTS`.
Folded to_folded(Workspace& workspace, const std::string& arguments);

}  // namespace test
