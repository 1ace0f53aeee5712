#pragma once

#include <span>
#include <string>
#include <vector>
#include "names/names.h"
#include "views/measure.h"

namespace inlinegrind {

struct FunctionCosts {
  Cost self = 0;
  Cost inclusive = 0;
  /// In a comparison the two above are changes, and these are the baseline's costs.
  Cost self_before = 0;
  Cost inclusive_before = 0;
  /// Whether it ever runs as a function of its own.
  bool has_own_frame = false;
  /// Whether it has any frame that was not restored.
  bool was_recorded = false;

  bool has_cost() const {
    return self != 0 || inclusive != 0 || self_before != 0 || inclusive_before != 0;
  }
};

using FunctionTotals = IdVector<FunctionId, FunctionCosts>;

/// Each function's costs over `samples`. A sample counts once, however often the function is on
/// its stack.
FunctionTotals function_totals(const Profile& profile, const Measure& measure,
                               std::span<const SampleId> samples);

/// For each function, those of `samples` that are its self cost.
IdVector<FunctionId, std::vector<SampleId>> samples_by_leaf(const Profile& profile,
                                                            std::span<const SampleId> samples);

/// What to call each function that has a cost, next to its file and line or its module. That is its
/// name without the signature, unless another function would then look the same and `style` is not
/// the short one.
IdVector<FunctionId, std::string> function_labels(const Profile& profile,
                                                  const FunctionTotals& totals, NameStyle style);

}  // namespace inlinegrind
