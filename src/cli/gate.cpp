#include "cli/gate.h"

#include "base/escaping.h"
#include "base/text.h"
#include "base/wording.h"
#include "model/units.h"
#include "views/function_labels.h"
#include "views/regressions.h"

namespace inlinegrind {
namespace {

std::string declaration_of(const Profile& profile, FunctionId id) {
  const Function& function = profile.functions[id];
  if (function.file == kEmptyString || function.line == 0) return {};
  return fmt::format(" ({}:{})", base_name(profile.strings[function.file]), function.line);
}

}  // namespace

std::vector<std::string> gate_failures(const Profile& profile, const Measure& measure,
                                       const Noise& noise, double limit_percent, NameStyle style) {
  const Cost whole = measure.whole(profile);
  const std::vector<Regression> regressions =
      find_regressions(profile, measure, noise, limit_percent * static_cast<double>(whole) / 100);
  if (regressions.empty()) return {};

  const Event& event = profile.events()[measure.after];
  const auto labels = function_labels(
      profile, function_totals(profile, measure, measure.samples_with_cost(profile)), style);
  std::vector<std::string> lines = {printable(fmt::format(
      "--fail-above: {} grew by more than {}% of the base's total, and beyond noise:", event.name,
      limit_percent))};
  for (const Regression& found : regressions) {
    std::string what = "the total";
    if (found.function) {
      what = labels[found.function] + declaration_of(profile, found.function);
      if (found.under) what += " under " + labels[found.under];
      if (found.is_inclusive) what += " with its callees";
    }
    lines.push_back(
        printable(fmt::format("{:>8}  {}: {} to {}", "+" + percent(found.growth, whole), what,
                              brief_quantity(found.before, event.unit),
                              brief_quantity(found.before + found.growth, event.unit))));
  }
  return lines;
}

}  // namespace inlinegrind
