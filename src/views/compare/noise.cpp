// A cost C that is made of samples of weight w has the variance C w, and a change has the sum of
// both sides' variances. Normalizing fixes the total, which takes the share of C off that. Runs
// also differ for other reasons, such as the machine's load. Where there are several, the spread
// within both sides is pooled, and what it has beyond the sampling error is added, widened as in
// Student's t-test. Samples are not lost evenly, so the share that was lost is added in full.
//
// Many functions are tested at once, and some would stand out by chance. So one risk of a false
// alarm is divided among them in proportion to their costs. A function with a third of the cost
// needs 2.7 standard errors, and one with a thousandth needs 4.3.
#include "views/compare/noise.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/text/wording.h"
#include "views/function_totals.h"

namespace inlinegrind {
namespace {

constexpr double kFalseAlarmRisk = 0.01;
/// The standard errors that chance exceeds with that risk.
constexpr double kStandardErrors = 2.326;

/// The mean period of a sample, where each period is weighted by the cost that it makes up.
double mean_period(const Profile& profile, EventId event, EventId count) {
  double weighted = 0;
  double total = 0;
  for (const SampleId sample : profile.samples().ids()) {
    const auto cost = static_cast<double>(std::abs(profile.cost(sample, event)));
    const auto samples = static_cast<double>(std::abs(profile.cost(sample, count)));
    if (samples == 0) continue;
    weighted += cost * (cost / samples);
    total += cost;
  }
  return total != 0 ? weighted / total : 0;
}

/// Folded stacks often hold multiples of one period without saying so. This guesses that period,
/// and returns 0 if nothing suggests one.
Cost common_period(const Profile& profile, EventId event) {
  // A smaller common divisor could as well come from round numbers.
  constexpr Cost kLeastPeriod = 10'000;
  constexpr Cost kFewestSamples = 100;
  Cost divisor = 0;
  for (const SampleId sample : profile.samples().ids())
    divisor = std::gcd(divisor, profile.cost(sample, event));
  return divisor >= kLeastPeriod && profile.total(event) / divisor >= kFewestSamples ? divisor : 0;
}

/// What one sample of a column weighs; 0 for exact counts.
double sample_weight(const Profile& profile, EventId column) {
  const EventList& events = profile.events();
  if (const std::optional<HeapEvent> heap = heap_event_named(events[column].name)) {
    const auto weight = profile.heap.sample_weights.find(*heap);
    if (weight != profile.heap.sample_weights.end()) return weight->second;
  }
  const EventId count = events.sample_count_of(column);
  if (count == column)
    return static_cast<double>(std::max<Cost>(common_period(profile, column), 1));
  if (count && profile.total(count) != 0) return mean_period(profile, column, count);
  if (events[column].exact) return 0;
  const Metadata& metadata = profile.metadata;
  const bool has_period = metadata.period > 1 && metadata.period_type.unit == events[column].unit;
  return static_cast<double>(has_period ? metadata.period : common_period(profile, column));
}

/// Welford's running variance, of one figure over the runs of one side.
struct RunningVariance {
  void add(double value) {
    const double step = value - mean;
    mean += step / ++count;
    squares += step * (value - mean);
  }

  double count = 0;
  double mean = 0;
  double squares = 0;
};

/// Indexed by Side.
using BothSides = std::array<RunningVariance, 2>;

double pooled_variance_of_difference(const BothSides& sides) {
  const auto& [one, other] = sides;
  const double freedom = one.count + other.count - 2;
  if (freedom == 0) return 0;
  return (one.squares + other.squares) / freedom * (1 / one.count + 1 / other.count);
}

/// The square of Student's t over the normal quantile, at kFalseAlarmRisk.
double student_penalty(size_t freedom) {
  constexpr std::array kQuantiles = {31.821, 6.965, 4.541, 3.747, 3.365, 3.143, 2.998, 2.896};
  // Beyond the table, the formula below is within half a percent of t.
  constexpr double kTail = 4.2;
  const double quantile = freedom <= kQuantiles.size()
                              ? kQuantiles.at(freedom - 1)
                              : kStandardErrors + kTail / (static_cast<double>(freedom) - 0.6);
  return quantile * quantile / (kStandardErrors * kStandardErrors);
}

double mean_lost_share(const std::vector<Run>& runs) {
  double sum = 0;
  for (const Run& run : runs) sum += run.outcome.lost_share();
  return sum / static_cast<double>(runs.size());
}

std::string summary_of(std::string_view event, const TotalChange& total, const Runs& runs,
                       bool is_normalized) {
  // The larger the uncertainty, the fewer decimals mean anything.
  const double uncertainty = 100 * total.uncertainty;
  const int decimals = uncertainty >= 3 ? 0 : (uncertainty >= 0.1 ? 1 : 2);
  const std::string size = fmt::format("{:.{}f}", std::abs(100 * total.change), decimals);
  const bool fell = total.change < 0 && size.find_first_not_of("0.") != std::string::npos;
  std::string line = fmt::format(
      "{} {}{}% \u00b1 {:.{}f}%, {} against {}", event, fell ? "\u2212" : "+", size, uncertainty,
      uncertainty == 0 ? 0 : decimals,
      runs.merged_inputs > 1 ? fmt::format("{} inputs merged into 1 run", runs.merged_inputs)
                             : count_of(runs.current.size(), "run"),
      runs.baseline.size());
  if (is_normalized) line += ", normalized";
  constexpr double kLeastReportedLoss = 0.01;
  if (total.from_losses >= kLeastReportedLoss)
    line += fmt::format(", {:.0f}% of the samples lost", 100 * total.from_losses);
  return line;
}

}  // namespace

Noise::Noise(const Profile& profile, const Measure& measure, const RunScale& scale)
    : runs_(scale.runs()) {
  const std::array weights = {sample_weight(profile, measure.after),
                              sample_weight(profile, measure.before)};
  for (const EventId column : {measure.after, measure.before}) {
    const double factor = std::abs(scale.factor(column));
    whole_ += std::abs(static_cast<double>(profile.total(column))) * factor / 2;
    // A side that does not tell what a sample weighs is taken to be sampled like the other.
    const double own = weights.at(static_cast<size_t>(profile.events()[column].side));
    variance_rate_ += (own != 0 ? own : std::ranges::max(weights)) * factor;
    // Scaling rounds each stack's cost, and there may be a stack for each unit of it.
    constexpr double kRoundingVariance = 1.0 / 6;
    if (factor != 1) rounding_rate_ += kRoundingVariance / factor;
  }
  if (scale.normalizes()) normalized_whole_ = scale.whole(measure.after);
  base_factor_ = scale.factor(measure.before) * static_cast<double>(runs_.baseline.size());
  if (scale.has_several_runs())
    spread_penalty_ = student_penalty(runs_.current.size() + runs_.baseline.size() - 2);

  const auto [after, before] = measure_runs(profile, measure, scale);
  measure_total(before, after);
  summary_ = summary_of(profile.events()[measure.after].name, total_, runs_, is_normalized());
}

std::array<double, 2> Noise::measure_runs(const Profile& profile, const Measure& measure,
                                          const RunScale& scale) {
  IdVector<FunctionId, std::pair<BothSides, BothSides>> functions(
      scale.has_several_runs() ? profile.functions.size() : 0);
  BothSides totals;
  for (const EventId column : {measure.after, measure.before}) {
    const Side side = profile.events()[column].side;
    const auto index = static_cast<size_t>(side);
    const auto by_run = scale.samples_by_run(profile, side);
    for (size_t run = 0; run < by_run.size(); ++run) {
      const double kept = is_normalized() ? 1 : 1 - runs_.of(side)[run].outcome.lost_share();
      const auto scaled = [&](Cost cost) {
        return static_cast<double>(cost) * scale.factor(column, run) / kept;
      };
      Cost total = 0;
      for (const SampleId sample : by_run[run]) total += profile.cost(sample, column);
      totals.at(index).add(scaled(total));
      if (functions.empty()) continue;
      const FunctionTotals costs = function_totals(profile, {column, {}}, by_run[run]);
      for (const FunctionId id : costs.ids()) {
        functions[id].first.at(index).add(scaled(costs[id].self));
        functions[id].second.at(index).add(scaled(costs[id].inclusive));
      }
    }
  }
  for (const auto& [self, inclusive] : functions)
    spreads_.push({pooled_variance_of_difference(self), pooled_variance_of_difference(inclusive)});
  total_spread_ = pooled_variance_of_difference(totals);
  return {totals[0].mean, totals[1].mean};
}

void Noise::measure_total(double before, double after) {
  const double base = std::abs(before != 0 ? before : after);
  if (base == 0) return;
  double cost = (std::abs(before) + std::abs(after)) / 2;
  double spread = total_spread_;
  if (is_normalized()) {
    // The sampling error of a share is largest when that share is one half.
    cost = std::min(cost, normalized_whole_ / 2);
    for (const Spread& function : spreads_) spread = std::max(spread, function.self);
  }
  const auto margin = [&](double of_change) {
    return kStandardErrors * std::sqrt(of_change) / base;
  };
  total_.change = (after - before) / base;
  total_.from_sampling = margin(sampling_variance(cost));
  total_.from_spread = margin(variance(cost, spread)) - total_.from_sampling;
  total_.from_losses = std::max(mean_lost_share(runs_.current), mean_lost_share(runs_.baseline));
  total_.uncertainty = total_.from_sampling + total_.from_spread + total_.from_losses;
}

double Noise::sampling_variance(double cost) const {
  const double free_part = is_normalized() ? std::max(0.0, 1 - cost / normalized_whole_) : 1;
  return variance_rate_ * cost * free_part;
}

double Noise::variance(double cost, double spread) const {
  const double sampling = sampling_variance(cost);
  return sampling + spread_penalty_ * std::max(0.0, spread - sampling);
}

bool Noise::explains(Cost before, Cost change, double spread) const {
  const double old_cost = std::abs(static_cast<double>(before));
  const double new_cost = std::abs(static_cast<double>(before) + static_cast<double>(change));
  const double unexplained =
      std::abs(static_cast<double>(change)) - total_.from_losses * std::max(old_cost, new_cost);
  if (unexplained <= 0) return true;
  // What makes whole runs differ acts on each function too, even if its own runs happen to agree.
  const double cost = (old_cost + new_cost) / 2;
  const double share = std::min(1.0, cost / whole_);
  const double of_change =
      variance(cost, std::max(spread, total_spread_ * share * share)) + rounding_rate_ * cost;
  if (of_change == 0) return false;
  const double chance = std::erfc(unexplained / std::sqrt(of_change) / std::numbers::sqrt2) / 2;
  return chance >= kFalseAlarmRisk * share;
}

bool Noise::explains_self(FunctionId function, Cost before, Cost change) const {
  return explains(before, change, function.index() < spreads_.size() ? spreads_[function].self : 0);
}

bool Noise::explains_inclusive(FunctionId function, Cost before, Cost change) const {
  return explains(before, change,
                  function.index() < spreads_.size() ? spreads_[function].inclusive : 0);
}

}  // namespace inlinegrind
