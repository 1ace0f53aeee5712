#include "cli/run/gate.h"

#include "base/text/text.h"
#include "base/text/wording.h"
#include "model/units.h"
#include "views/compare/regressions.h"
#include "views/function_totals.h"

namespace inlinegrind {
namespace {

std::string declaration_of(const Profile& profile, FunctionId id) {
  const Function& function = profile.functions[id];
  if (function.file == kEmptyString || function.line == 0) return {};
  return fmt::format(" ({}:{})", base_name(profile.strings[function.file]), function.line);
}

Verdict growth_verdict(const Profile& profile, const Measure& measure, double limit_percent,
                       const TotalChange* total, std::span<const Regression> regressions,
                       NameStyle style) {
  const Event& event = profile.events()[measure.after];
  Verdict verdict{Verdict::Kind::kGrowth};
  const auto add_row = [&](double share, std::string_view what, Cost before, Cost after) {
    verdict.lines.push_back(printable(fmt::format("{:>+7.1f}%  {}: {} to {}", 100 * share, what,
                                                  brief_quantity(before, event.unit),
                                                  brief_quantity(after, event.unit))));
  };
  verdict.lines.push_back(printable(fmt::format(
      "--fail-above: {} grew by more than {}% of the base's total, and beyond noise:", event.name,
      limit_percent)));
  if (total != nullptr) {
    add_row(total->change,
            total->from_losses > 0 ? "the total, counting lost samples" : "the total",
            profile.total(measure.before), profile.total(measure.after));
  }
  const auto labels = function_labels(
      profile, function_totals(profile, measure, measure.samples_with_cost(profile)), style);
  const auto whole = static_cast<double>(measure.whole(profile));
  for (const Regression& found : regressions) {
    std::string what = labels[found.function] + declaration_of(profile, found.function);
    if (found.under) what += " under " + labels[found.under];
    if (found.is_inclusive) what += " with its callees";
    add_row(static_cast<double>(found.growth) / whole, what, found.before,
            found.before + found.growth);
  }
  return verdict;
}

/// Names the largest cause of the uncertainty.
Verdict uncertain_verdict(const TotalChange& total, double limit_percent) {
  std::string_view cause = "there are too few samples";
  std::string_view remedy = "let the program run longer, or compare more runs";
  if (total.from_losses > std::max(total.from_sampling, total.from_spread)) {
    cause = "too many samples were lost";
    remedy = "record at a lower frequency (perf's -F) or with a larger buffer (-m)";
  } else if (total.from_spread > total.from_sampling) {
    cause = "the runs differ too much from one another";
    remedy = "compare more runs, on a quieter machine, or count instructions with Valgrind";
  }
  return {Verdict::Kind::kCannotTell,
          {fmt::format("--fail-above: cannot tell: {}, and growth of up to {:.1f}% could hide in "
                       "the noise, where the limit is {}%",
                       cause, 100 * (total.change + total.uncertainty), limit_percent),
           fmt::format("to get a verdict, {}", remedy)}};
}

}  // namespace

Verdict verdict_on_failure(const Run& run) {
  return {Verdict::Kind::kCannotTell,
          {printable(fmt::format("--fail-above: cannot tell: in {}, the program {}", run.name,
                                 run.outcome.failure)),
           "to get a verdict, make the program run to its end with status 0, and record it again"}};
}

Verdict judge_growth(const Profile& profile, const Measure& measure, const Noise& noise,
                     double limit_percent, NameStyle style) {
  for (const Side side : {Side::kCurrent, Side::kBaseline}) {
    for (const Run& run : noise.runs().of(side)) {
      if (!run.outcome.failure.empty()) return verdict_on_failure(run);
    }
  }

  // A function's growth counts only if the total grew too; otherwise its cost came from elsewhere.
  // Normalizing hides the total, so there the functions decide alone.
  const TotalChange& total = noise.total();
  const double limit = limit_percent / 100;
  const bool total_exceeds = total.change > limit;
  if (total_exceeds || noise.is_normalized()) {
    const std::vector<Regression> regressions = find_regressions(
        profile, measure, noise, limit * static_cast<double>(measure.whole(profile)));
    const bool total_grew = total_exceeds && !total.is_within_noise();
    if (total_grew || !regressions.empty()) {
      Verdict verdict = growth_verdict(profile, measure, limit_percent,
                                       total_grew ? &total : nullptr, regressions, style);
      verdict.lines.emplace_back(
          noise.runs().merged_inputs > 1
              ? "the inputs were added up; to compare them as runs, give --runs"
              : "-f report shows every change; if the growth is intended, record a new base");
      return verdict;
    }
  }

  // A pass has to mean that growth of several times the limit would have been seen.
  constexpr double kUnmissable = 3;
  const bool could_hide = total.change + total.uncertainty > kUnmissable * limit &&
                          (total.uncertainty > kUnmissable * limit || total_exceeds);
  return could_hide ? uncertain_verdict(total, limit_percent) : Verdict();
}

}  // namespace inlinegrind
