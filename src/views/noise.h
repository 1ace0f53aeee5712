#pragma once

#include "passes/compare/base_runs.h"
#include "views/function_totals.h"

namespace inlinegrind {

/// Tells the changes of a comparison from what chance would give.
class Noise {
 public:
  /// `profile` is filtered, but not yet scaled. With several runs it has to have stacks.
  Noise(const Profile& profile, const Measure& measure, const BaseScale& scale);

  /// `before` is the scaled baseline's cost. It and the change may be any part of the function's.
  bool explains_self(FunctionId function, Cost before, Cost change) const;
  bool explains_inclusive(FunctionId function, Cost before, Cost change) const;
  bool explains_total(Cost before, Cost change) const;

  size_t base_runs() const { return runs_; }
  bool is_normalized() const { return normalized_whole_ != 0; }

 private:
  /// The variance of one more run's difference from the mean of the baseline's runs.
  struct Spread {
    double self = 0;
    double inclusive = 0;
  };

  void measure_spread(const Profile& profile, EventId baseline, const BaseScale& scale);
  bool explains(Cost before, Cost change, double spread) const;

  size_t runs_;
  /// The mean of both sides' totals.
  double whole_ = 0;
  /// The total that both sides were given, or 0.
  double normalized_whole_ = 0;
  /// The variance of a change, for each unit of cost.
  double variance_rate_ = 0;
  IdVector<FunctionId, Spread> spreads_;
  double total_spread_ = 0;
};

}  // namespace inlinegrind
