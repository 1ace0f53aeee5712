#include "support/folded.h"

#include <fmt/format.h>

#include <stdexcept>

namespace test {

std::uint64_t Folded::total() const {
  std::uint64_t sum = 0;
  for (const auto& [stack, weight] : stacks) {
    sum += weight;
  }
  return sum;
}

std::uint64_t Folded::inclusive(std::string_view chain) const { return with(chain).total(); }

std::uint64_t Folded::self(std::string_view chain) const {
  const std::string ending = fmt::format(";{}", chain);
  std::uint64_t sum = 0;
  for (const auto& [stack, weight] : stacks) {
    sum += (";" + stack).ends_with(ending) ? weight : 0;
  }
  return sum;
}

double Folded::share(std::string_view chain) const {
  return static_cast<double>(inclusive(chain)) / static_cast<double>(total());
}

Folded Folded::with(std::string_view chain) const {
  const std::string delimited = fmt::format(";{};", chain);
  Folded selected;
  for (const auto& [stack, weight] : stacks) {
    if (contains(";" + stack + ";", delimited)) {
      selected.stacks.emplace(stack, weight);
    }
  }
  return selected;
}

bool Folded::mentions(std::string_view part) const { return contains(text(), part); }

std::string Folded::text() const {
  std::string all;
  for (const auto& [stack, weight] : stacks) {
    all += fmt::format("{} {}\n", stack, weight);
  }
  return all;
}

Folded parse_folded(std::string_view text) {
  Folded folded;
  for (const std::string& line : lines(text)) {
    const auto blank = line.rfind(' ');
    if (blank == std::string::npos ||
        !folded.stacks.emplace(line.substr(0, blank), to_number(line.substr(blank + 1))).second) {
      throw std::runtime_error("malformed or repeated folded line: " + line);
    }
  }
  return folded;
}

Folded to_folded(Workspace& workspace, const std::string& arguments) {
  return parse_folded(workspace.convert("-f folded " + arguments));
}

}  // namespace test
