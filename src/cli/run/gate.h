// The verdict of --fail-above.
#pragma once

#include <string>
#include <vector>

#include "names/names.h"
#include "views/compare/noise.h"

namespace inlinegrind {

struct Verdict {
  /// The values are the exit statuses.
  enum class Kind : uint8_t { kNoGrowth = 0, kGrowth = 3, kCannotTell = 4 };

  Kind kind = Kind::kNoGrowth;
  /// The reason and the remedy, ready to print. Empty for no growth.
  std::vector<std::string> lines;
};

/// The verdict where `run` did not do all of its work.
Verdict verdict_on_failure(const Run& run);

/// `limit_percent` is a share of the baseline's total. The profile has to have stacks.
Verdict judge_growth(const Profile& profile, const Measure& measure, const Noise& noise,
                     double limit_percent, NameStyle style);

/// Ends a gated run that has no profile to write.
struct EarlyVerdict : std::exception {
  explicit EarlyVerdict(Verdict given) : verdict(std::move(given)) {}
  Verdict verdict;
};

}  // namespace inlinegrind
