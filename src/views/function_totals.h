// The table of functions: each one's self and inclusive cost, its label and its family.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "names/names.h"
#include "passes/filters/own_code.h"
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

/// A label for each function, to be shown beside its file and line or its module. It is the name
/// without the signature. If two functions with costs would then look the same, they get more
/// detail, unless `style` is the short one.
IdVector<FunctionId, std::string> function_labels(const Profile& profile,
                                                  const FunctionTotals& totals, NameStyle style);

/// The kinds of function that the page and the flame graph colour differently.
enum class Family : uint8_t {
  kOwn,
  kLibrary,
  /// The user's or a library's, in a profile where those cannot be told apart.
  kProgram,
  kKernel,
  kWaiting,
  /// Code without a name, and the root of cut-off stacks.
  kUnknown,
};

IdVector<FunctionId, Family> function_families(const Profile& profile, const OwnCode& own);

/// The family's name in a legend, such as "your code".
std::string_view name_of(Family family);

}  // namespace inlinegrind
