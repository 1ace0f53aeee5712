// A cost C that is made of samples of weight w has the variance C w, and a change has the sum of
// both sides' variances. Normalizing fixes the total, which takes the share of C off that. Runs
// also differ for other reasons. If the baseline has several, their spread is used where it is the
// larger.
//
// Many functions are tested at once, and some would stand out by chance. So they share one risk of
// a false alarm, each having as much of it as it has of the cost. A function with a third of the
// cost needs 2.7 standard errors, and one with a thousandth needs 4.3.
#include "views/noise.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace inlinegrind {
namespace {

constexpr double kFalseAlarmRisk = 0.01;

/// Periods differ, and so each is weighted by the cost that it makes up.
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

/// Folded stacks often hold sums of one period, and do not say so. 0 if nothing suggests it.
Cost common_period(const Profile& profile, EventId event) {
  // Less is as likely to come from round numbers.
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
  const EventId count = events.sample_count_of(column);
  if (count == column)
    return static_cast<double>(std::max<Cost>(common_period(profile, column), 1));
  if (count && profile.total(count) != 0) return mean_period(profile, column, count);
  if (events[column].exact) return 0;
  const Metadata& metadata = profile.metadata;
  const bool has_period = metadata.period > 1 && metadata.period_type.unit == events[column].unit;
  return static_cast<double>(has_period ? metadata.period : common_period(profile, column));
}

/// Welford's running variance.
class Runs {
 public:
  void add(double value) {
    const double step = value - mean_;
    mean_ += step / ++count_;
    squares_ += step * (value - mean_);
  }
  double spread() const { return squares_ / (count_ - 1) * (1 + 1 / count_); }

 private:
  double count_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

}  // namespace

Noise::Noise(const Profile& profile, const Measure& measure, const BaseScale& scale)
    : runs_(scale.runs()) {
  const double factor = scale.factor(measure.before);
  whole_ = (std::abs(static_cast<double>(profile.total(measure.after))) +
            std::abs(static_cast<double>(profile.total(measure.before)) * factor)) /
           2;
  if (scale.normalizes()) normalized_whole_ = static_cast<double>(scale.whole(measure.after));
  variance_rate_ =
      sample_weight(profile, measure.after) + sample_weight(profile, measure.before) * factor;
  // Scaling rounds each stack's cost, and there may be a stack for each unit of it.
  constexpr double kRoundingVariance = 1.0 / 6;
  if (factor != 1) variance_rate_ += kRoundingVariance / std::abs(factor);
  if (runs_ > 1) measure_spread(profile, measure.before, scale);
}

void Noise::measure_spread(const Profile& profile, EventId baseline, const BaseScale& scale) {
  IdVector<FunctionId, std::pair<Runs, Runs>> functions(profile.functions.size());
  Runs totals;
  const auto by_run = scale.samples_by_run(profile);
  for (size_t run = 0; run < runs_; ++run) {
    const auto scaled = [&](Cost cost) {
      return static_cast<double>(cost) * scale.factor(baseline, run);
    };
    const FunctionTotals costs = function_totals(profile, {baseline, {}}, by_run[run]);
    for (const FunctionId id : costs.ids()) {
      functions[id].first.add(scaled(costs[id].self));
      functions[id].second.add(scaled(costs[id].inclusive));
    }
    Cost total = 0;
    for (const SampleId sample : by_run[run]) total += profile.cost(sample, baseline);
    totals.add(scaled(total));
  }
  for (const auto& [self, inclusive] : functions)
    spreads_.push({self.spread(), inclusive.spread()});
  total_spread_ = totals.spread();
}

bool Noise::explains(Cost before, Cost change, double spread) const {
  if (change == 0) return true;
  const auto old_cost = static_cast<double>(before);
  const double cost = (std::abs(old_cost) + std::abs(old_cost + static_cast<double>(change))) / 2;
  const double free_part = is_normalized() ? std::max(0.0, 1 - cost / normalized_whole_) : 1;
  const double variance = std::max(variance_rate_ * cost * free_part, spread);
  if (variance == 0) return false;
  const double errors = std::abs(static_cast<double>(change)) / std::sqrt(variance);
  const double chance = std::erfc(errors / std::numbers::sqrt2) / 2;
  return chance >= kFalseAlarmRisk * std::min(1.0, cost / whole_);
}

bool Noise::explains_self(FunctionId function, Cost before, Cost change) const {
  return explains(before, change, function.index() < spreads_.size() ? spreads_[function].self : 0);
}

bool Noise::explains_inclusive(FunctionId function, Cost before, Cost change) const {
  return explains(before, change,
                  function.index() < spreads_.size() ? spreads_[function].inclusive : 0);
}

bool Noise::explains_total(Cost before, Cost change) const {
  return explains(before, change, total_spread_);
}

}  // namespace inlinegrind
