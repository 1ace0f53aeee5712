// Statistics for a comparison of two profiles. noise.cpp explains the method.
#pragma once

#include <array>
#include <cmath>
#include <string>

#include "passes/compare/runs.h"
#include "views/measure.h"

namespace inlinegrind {

/// How the total changed, as shares of the baseline's total.
struct TotalChange {
  /// Lost samples are counted in, at the mean cost of those that were kept.
  double change = 0;
  /// A change of up to this size may be chance: the sum of the three causes below.
  double uncertainty = 0;
  double from_sampling = 0;
  /// What the differences between runs of one side add to that.
  double from_spread = 0;
  /// The share of samples that was lost, on the side that lost more.
  double from_losses = 0;

  bool is_within_noise() const { return std::abs(change) <= uncertainty; }
};

/// Tells the changes of a comparison from what chance would give.
class Noise {
 public:
  /// `profile` is filtered, but not yet scaled. With several runs it has to have stacks.
  Noise(const Profile& profile, const Measure& measure, const RunScale& scale);

  /// Whether chance could explain the change. `before` is the scaled baseline's cost. The two may
  /// describe any part of the function's cost, such as the part under one caller.
  bool explains_self(FunctionId function, Cost before, Cost change) const;
  bool explains_inclusive(FunctionId function, Cost before, Cost change) const;

  /// Normalizing fixes the total, so there the uncertainty is that of the least certain function.
  const TotalChange& total() const { return total_; }
  /// The line that opens a comparison: "cpu-clock -47% +- 12%, 5 runs against 5".
  const std::string& summary() const { return summary_; }

  const Runs& runs() const { return runs_; }
  bool is_normalized() const { return normalized_whole_ != 0; }
  /// By how much --normalize scaled the mean of the baseline's runs.
  double base_factor() const { return base_factor_; }

  /// The variance of the difference between both sides' means, as their runs show it.
  struct Spread {
    double self = 0;
    double inclusive = 0;
  };
  /// The terms of the test, by the names that the web page's script has for them. The page repeats
  /// the test for whatever the reader selects.
  std::array<std::pair<std::string_view, double>, 7> terms() const {
    return {{{"whole", whole_},
             {"normalizedWhole", normalized_whole_},
             {"varianceRate", variance_rate_},
             {"roundingRate", rounding_rate_},
             {"totalSpread", total_spread_},
             {"spreadPenalty", spread_penalty_},
             {"lostShare", total_.from_losses}}};
  }
  Spread spread_of(FunctionId function) const {
    return function.index() < spreads_.size() ? spreads_[function] : Spread();
  }

 private:
  /// Returns each side's total, with the lost samples counted in.
  std::array<double, 2> measure_runs(const Profile& profile, const Measure& measure,
                                     const RunScale& scale);
  void measure_total(double before, double after);
  double sampling_variance(double cost) const;
  double variance(double cost, double spread) const;
  bool explains(Cost before, Cost change, double spread) const;

  Runs runs_;
  /// The mean of both sides' totals.
  double whole_ = 0;
  /// The total that normalizing gave both sides, or 0 without normalizing.
  double normalized_whole_ = 0;
  double base_factor_ = 1;
  /// The variance of a change, for each unit of cost.
  double variance_rate_ = 0;
  /// The variance that rounding scaled costs adds for each unit. It does not affect the total.
  double rounding_rate_ = 0;
  IdVector<FunctionId, Spread> spreads_;
  double total_spread_ = 0;
  /// A factor that widens each spread, because a spread is itself estimated from few runs.
  double spread_penalty_ = 1;
  TotalChange total_;
  std::string summary_;
};

}  // namespace inlinegrind
