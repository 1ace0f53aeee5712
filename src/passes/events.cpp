#include "passes/events.h"

#include "passes/event_names.h"
#include "passes/hybrid_events.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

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
  const std::string sum = hybrid_sum_name(name);
  const std::string meaning = meaning_of(sum.empty() ? name : sum).name;
  std::vector<std::string> all;
  std::vector<std::string> fitting;
  std::vector<std::string> respelled;
  for (const EventId id : profile.events().ids()) {
    const Event& event = profile.events()[id];
    if (event.is_baseline() || profile.events().counted_by(id)) continue;
    all.push_back(event.name);
    if (event.name.starts_with(std::string(name) + ":")) fitting.push_back(event.name);
    if (meaning_of(event.name).name == meaning || as_identifier(event.name) == name)
      respelled.push_back(event.name);
  }
  if (fitting.empty()) fitting = respelled;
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

void show_event_with_cost(Profile& profile, Diagnostics& diagnostics) {
  const EventList& events = profile.events();
  const EventId usual = profile.default_event();
  if (events.size() == 0 || profile.has_costs(usual)) return;
  // That a cost has gone is what a comparison is to show.
  if (const EventId base = events.baseline_of(usual); base && profile.has_costs(base)) return;
  EventId chosen;
  const auto has_like_unit = [&](EventId id) { return events[id].unit == events[usual].unit; };
  for (const EventId id : events.ids()) {
    if (events[id].is_baseline() || events.counted_by(id) || !profile.has_costs(id)) continue;
    if (!chosen || (has_like_unit(id) && !has_like_unit(chosen))) chosen = id;
  }
  if (!chosen) return;
  diagnostics.note("{} is zero throughout, so {} is shown; --event-filter chooses another",
                   events[usual].name, events[chosen].name);
  profile.metadata.default_event = events[chosen].name;
}

}  // namespace inlinegrind
