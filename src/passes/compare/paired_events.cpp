#include "passes/compare/paired_events.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "passes/events/events.h"

namespace inlinegrind {
namespace {

/// A side's events, without the columns that count another event's samples.
std::vector<EventId> events_of(const Profile& profile, Side side) {
  std::vector<EventId> events;
  for (const EventId id : profile.events().ids()) {
    if (profile.events()[id].side == side && !profile.events().counted_by(id)) events.push_back(id);
  }
  return events;
}

std::string names_of(const Profile& profile, Side side) {
  std::vector<std::string_view> names;
  for (const EventId id : events_of(profile, side)) names.push_back(profile.events()[id].name);
  return fmt::format("{}", fmt::join(names, ", "));
}

/// Folded stacks do not say what they count, and are read as "samples". If their total is near that
/// of the other side's default event, they were converted from such an event, and take its name.
/// True sample counts are smaller than times or cycles by many powers of ten.
void name_bare_counts(Profile& profile, Side side, Diagnostics& diagnostics) {
  constexpr double kFarthestRatio = 100;
  const std::vector<EventId> own = events_of(profile, side);
  const std::vector<EventId> others =
      events_of(profile, side == Side::kCurrent ? Side::kBaseline : Side::kCurrent);
  if (own.size() != 1 || profile.events().role_of(own[0]) != Role::kSampleCount) return;
  const auto distance = [&](EventId other) {
    return std::abs(std::log(static_cast<double>(profile.magnitude(other) + 1) /
                             static_cast<double>(profile.magnitude(own[0]) + 1)));
  };
  // The event that is shown is the first that is not a sample count, which pprof puts first.
  const auto shown = std::ranges::find_if(
      others, [&](EventId other) { return !profile.events().counts_samples(other); });
  if (shown == others.end() || distance(*shown) > std::log(kFarthestRatio)) return;
  if (const EventId count = profile.events().sample_count_of(*shown);
      count && distance(count) < distance(*shown)) {
    return;
  }

  Event event = profile.events()[*shown];
  event.side = side;
  const EventId named = profile.add_event(event);
  IdVector<EventId, EventId> into(profile.events().size());
  into[own[0]] = named;
  profile.merge_events(into);
  profile.metadata.default_event = event.name;
  diagnostics.note("the {} does not say what it counts, and is taken to hold {}",
                   side == Side::kCurrent ? "input" : "base", event.name);
}

}  // namespace

void pair_events(Profile& profile, bool prefers_speed, Diagnostics& diagnostics) {
  for (const Side side : {Side::kBaseline, Side::kCurrent})
    name_bare_counts(profile, side, diagnostics);

  const EventList events = profile.events();
  const auto is_shared = [&](const Event& event) {
    return events.find(event.name) && events.find(event.name, Side::kBaseline);
  };
  const Event& usual = events[profile.default_event()];
  std::vector<const Event*> shared;
  if (is_shared(usual)) shared.push_back(&usual);
  for (const EventId id : events_of(profile, Side::kCurrent)) {
    if (is_shared(events[id])) shared.push_back(&events[id]);
  }
  if (shared.empty()) {
    throw Error("the profile and its --base have no event in common: it has {}, and the base {}",
                names_of(profile, Side::kCurrent), names_of(profile, Side::kBaseline));
  }
  if (prefers_speed) {
    std::ranges::stable_partition(shared,
                                  [](const Event* event) { return measures_speed(*event); });
  }
  profile.metadata.default_event = shared[0]->name;
  if (!is_shared(usual))
    diagnostics.note("the base has no {}, so {} is compared", usual.name, shared[0]->name);

  std::vector<EventId> order;
  for (Event event : events) {
    const bool is_placed = event.is_baseline() && is_shared(event);
    for (const Side side : {Side::kBaseline, Side::kCurrent}) {
      event.side = side;
      const EventId twin = profile.add_event(event);
      if (!is_placed) order.push_back(twin);
    }
  }
  profile.select_events(order);
}

void drop_kernel_cost(Profile& profile, const std::set<std::string>& events) {
  std::vector<EventId> columns;
  for (const EventId id : profile.events().ids()) {
    const EventId counted = profile.events().counted_by(id);
    if (events.contains(profile.events()[counted ? counted : id].name)) columns.push_back(id);
  }
  for (const SampleId sample : profile.samples().ids()) {
    const StackId stack = profile.samples()[sample].stack;
    if (!stack) continue;
    const LocationId leaf = profile.stacks[stack].location;
    if (!is_kernel(profile.modules()[profile.locations[leaf].module].kind) &&
        profile.name_of(profile.innermost_function(leaf)) != kKernelTimeName)
      continue;
    for (const EventId column : columns)
      profile.add_cost(sample, column, -profile.cost(sample, column));
  }
}

}  // namespace inlinegrind
