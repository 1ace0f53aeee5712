#include "cli/totals.h"

#include <fmt/ranges.h>

#include "base/wording.h"
#include "model/units.h"

namespace inlinegrind {

std::vector<std::string> describe_totals(const Profile& profile, const Runs& runs) {
  const size_t base_runs = runs.baseline.size();
  const auto current_runs = static_cast<Cost>(runs.current.size());
  std::vector<std::string> lines;
  for (const EventId id : profile.events().ids()) {
    const Event& event = profile.events()[id];
    if (event.is_baseline() || profile.events().counted_by(id)) continue;
    const EventId count = profile.events().own_count_of(id);
    const bool is_count = event.unit.empty() || event.unit == "count";
    std::vector<std::string> figures;
    if (count) figures.push_back(count_of(static_cast<uint64_t>(profile.total(count)), "sample"));
    if (!count || !is_count || profile.total(count) != profile.total(id)) {
      figures.push_back(fmt::format("{}{} in all", with_commas(profile.total(id)),
                                    is_count ? "" : " " + event.unit));
    }
    std::string line = fmt::format("{}: {}", event.name, fmt::join(figures, ", "));
    if (current_runs > 1) {
      line += fmt::format(", or {} in the mean of {} runs",
                          with_commas(profile.total(id) / current_runs), current_runs);
    }
    if (const EventId baseline = profile.events().baseline_of(id)) {
      const std::string& unit = profile.events()[baseline].unit;
      line +=
          fmt::format(", against {}{} in {}",
                      with_commas(profile.total(baseline) / static_cast<Cost>(base_runs)),
                      units_per(unit, event.unit) != 1 && is_measured(unit) ? " " + unit : "",
                      base_runs == 1 ? "the base" : fmt::format("the mean of {} bases", base_runs));
    }
    lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace inlinegrind
