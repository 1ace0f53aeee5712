#include "passes/events.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/wording.h"
#include "model/units.h"

namespace inlinegrind {

void drop_unsampled_events(Profile& profile) {
  std::vector<EventId> kept;
  for (const EventId id : profile.events().ids()) {
    const EventId count = profile.events().counted_by(id) ? id : profile.events().own_count_of(id);
    if (!count || profile.has_costs(count) || profile.has_costs(id)) kept.push_back(id);
  }
  if (kept.size() < profile.events().size()) profile.select_events(kept);
}

void keep_only_event(Profile& profile, std::string_view name) {
  std::vector<std::string> all;
  std::vector<std::string> fitting;
  for (const EventId id : profile.events().ids()) {
    const Event& event = profile.events()[id];
    if (event.is_baseline() || profile.events().counted_by(id)) continue;
    all.push_back(event.name);
    if (event.name.starts_with(std::string(name) + ":")) fitting.push_back(event.name);
  }
  if (profile.events().find(name)) fitting = {std::string(name)};
  if (fitting.size() != 1) {
    throw Error("--event-filter: there is no event {}; the input has {}", name,
                fmt::join(all, ", "));
  }

  const EventId chosen = profile.events().find(fitting[0]);
  std::vector<EventId> kept;
  for (const EventId id : {chosen, profile.events().sample_count_of(chosen),
                           profile.events().role_of(chosen) == Role::kInstructions
                               ? profile.events().with_role(Role::kEntries)
                               : EventId()}) {
    if (!id || std::find(kept.begin(), kept.end(), id) != kept.end()) continue;
    kept.push_back(id);
    if (const EventId baseline = profile.events().baseline_of(id)) kept.push_back(baseline);
  }
  profile.select_events(kept);
  profile.metadata.default_event = fitting[0];
  profile.metadata.formulas.clear();
}

std::vector<std::string> describe_totals(const Profile& profile, size_t base_runs) {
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
