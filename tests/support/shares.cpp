#include "support/shares.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "support/prelude.h"

namespace test {
namespace {

// Five standard errors of a binomial share. A share of 0 or 1 has no variance, but the kernel now
// and then fails to copy a stack, so at least five samples may be off. The margin stops at a
// quarter, or a recording of a few samples would pass with any answer.
double sampling_margin(double expected, std::uint64_t samples) {
  REQUIRE(samples > 0);
  REQUIRE_MESSAGE(samples < 100'000, "these are periods, not numbers of samples");
  const auto count = static_cast<double>(samples);
  const double variance = std::max(count * expected * (1 - expected), 1.0);
  return std::min(5 * std::sqrt(variance) / count, 0.25);
}

// Without the other programs that ran, such as a shell, and without what is named as loading or
// ending a process. A recording that includes the kernel has a tenth of a short run there.
Folded own_work_of(const Folded& folded, std::string_view chain) {
  std::set<std::string> threads;
  const Folded working = folded.with(chain);
  for (const auto& [stack, weight] : working.stacks) threads.insert(split(stack, ';')[0]);
  Folded own = folded;
  std::erase_if(own.stacks, [&](const auto& entry) {
    const std::string& stack = entry.first;
    const bool is_overhead = contains(stack, ";_dl_start") || contains(stack, "sys_execve") ||
                             contains(stack, ";do_exit") || stack.ends_with(";[unsampled]");
    return is_overhead || !threads.contains(split(stack, ';')[0]);
  });
  return own;
}

}  // namespace

void check_share(std::uint64_t part, std::uint64_t samples, double expected) {
  INFO(part, " of ", samples, " samples, where a share of ", expected, " is expected");
  const double share = static_cast<double>(part) / static_cast<double>(samples);
  CHECK(std::abs(share - expected) <= sampling_margin(expected, samples));
}

void check_share(const Folded& folded, std::string_view chain, double expected) {
  INFO(chain, " in\n", folded.text());
  check_share(folded.inclusive(chain), folded.total(), expected);
}

void check_all_work_in(const Folded& folded, std::string_view chain) {
  // The programs work for 50 ms or more. Loading one takes under 1 ms in user mode.
  constexpr double kLeastWork = 0.98;
  check_share(folded.with(split(std::string(chain), ';').back()), chain, 1);
  INFO(chain, " in ", folded.total(), " samples\n", folded.text());
  const Folded own = own_work_of(folded, chain);
  const double margin = sampling_margin(kLeastWork, own.total());
  CHECK(own.share(chain) >= kLeastWork - margin);
}

}  // namespace test
