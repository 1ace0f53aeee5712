#include "formats/common/fractions.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "base/text/wording.h"

namespace inlinegrind {

void Fractions::round(Profile& profile, EventId event, double whole_parts, const std::string& input,
                      Diagnostics& diagnostics, std::string_view remedy) const {
  if (sums_.empty()) return;
  std::vector<std::pair<double, SampleId>> remainders;
  double total = whole_parts;
  double left = 0;
  for (const auto& [sample, sum] : sums_) {
    profile.add_cost(sample, event, static_cast<Cost>(sum));
    remainders.emplace_back(sum - std::floor(sum), sample);
    left += remainders.back().first;
    total += sum;
  }
  // The largest remainders are rounded up, as far as the total allows.
  std::ranges::stable_sort(remainders, std::greater(), [](const auto& one) { return one.first; });
  Cost ones = std::llround(left);
  double raised = 0;
  double lowered = 0;
  for (const auto& [remainder, sample] : remainders) {
    if (ones-- > 0) {
      profile.add_cost(sample, event, 1);
      raised += 1 - remainder;
    } else {
      lowered += remainder;
    }
  }

  constexpr Cost kParts = 1'000'000;
  const Loss moved{LossKind::kUncounted, std::llround(std::max(raised, lowered) / total * kParts),
                   kParts};
  const std::string message =
      fmt::format("{}: weights are rounded to whole numbers, which moves {} of the cost", input,
                  percent(moved.part, moved.whole));
  if (moved.is_small()) {
    diagnostics.note("{}", message);
  } else {
    diagnostics.warn("{}; {}", message, remedy);
  }
}

}  // namespace inlinegrind
