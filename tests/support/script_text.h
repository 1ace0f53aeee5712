#pragma once

#include <cstdint>
#include <string>

#include "support/folded.h"

namespace test {

// `perf script` text for stacks of made-up functions in /opt/demo, a sample a stack. The first
// frame of each stack is the thread's name and the weight is the period.
std::string script_text(const Folded& stacks);

// Stacks over `functions` names under the thread "demo", with recursion of every kind.
Folded random_stacks(std::uint32_t seed, unsigned functions, unsigned count, unsigned max_depth);

}  // namespace test
