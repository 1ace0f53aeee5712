#include "support/script_text.h"

#include <fmt/format.h>

#include <map>
#include <random>

namespace test {

std::string script_text(const Folded& stacks) {
  std::map<std::string, std::size_t> numbers;
  std::string text;
  for (const auto& [stack, weight] : stacks.stacks) {
    const Strings frames = split(stack, ';');
    text += fmt::format("{} 412 10.500000: {} cycles:\n", frames.front(), weight);
    for (std::size_t depth = frames.size() - 1; depth > 0; --depth) {
      const std::size_t number = numbers.emplace(frames[depth], numbers.size()).first->second;
      text += fmt::format("\t{:16x} {}+0x10 (/opt/demo)\n", 0x1010 + 0x100 * number, frames[depth]);
    }
    text += '\n';
  }
  return text;
}

Folded random_stacks(std::uint32_t seed, unsigned functions, unsigned count, unsigned max_depth) {
  std::mt19937 random(seed);
  Folded folded;
  for (unsigned sample = 0; sample < count; ++sample) {
    std::string stack = "demo";
    for (auto depth = 1 + random() % max_depth; depth > 0; --depth) {
      stack += fmt::format(";f{}", random() % functions);
    }
    folded.stacks[stack] += 1 + random() % 1000;
  }
  return folded;
}

}  // namespace test
