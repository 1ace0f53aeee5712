#include "cli/messages.h"

#include <algorithm>
#include <cstdio>
#include <utility>

#include "base/wording.h"

namespace inlinegrind {

void say(std::string_view message) {
  std::fputs(fmt::format("inlinegrind: {}\n", message).c_str(), stderr);
}

void print_diagnostics(const Diagnostics& diagnostics) {
  constexpr size_t kMostShown = 20;
  for (const auto& [kind, messages] :
       {std::pair("warning", diagnostics.warnings()), std::pair("note", diagnostics.notes())}) {
    for (size_t index = 0; index < std::min(messages.size(), kMostShown); ++index)
      say(fmt::format("{}: {}", kind, messages[index]));
    if (messages.size() > kMostShown) {
      say(fmt::format("and {}",
                      count_of(messages.size() - kMostShown, fmt::format("more {}", kind))));
    }
  }
}

}  // namespace inlinegrind
