#include "model/event_list.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/text/text.h"
#include "model/units.h"

namespace inlinegrind {
namespace {

constexpr std::string_view kCountSuffix = "_samples";
constexpr std::string_view kSamples = "samples";
constexpr std::string_view kInstructions = "Ir";
constexpr std::string_view kEntries = "entries";

}  // namespace

std::string EventList::name_for(Role role) {
  if (role == Role::kSampleCount) return std::string(kSamples);
  return std::string(role == Role::kInstructions ? kInstructions : kEntries);
}

std::string EventList::count_name_for(std::string_view name) {
  return std::string(name).append(kCountSuffix);
}

EventId EventList::add(const Event& event) {
  EventId id = find(event.name, event.side);
  if (!id) {
    if (size() >= kMaxEvents) throw Error("more than {} events", kMaxEvents);
    id = by_name_.at(static_cast<size_t>(event.side))[event.name] = events_.push(event);
  }
  std::string& unit = events_[id].unit;
  if (unit.empty() || units_per(unit, event.unit) > 1) unit = event.unit;
  if (!event.unit.empty() && units_per(event.unit, unit) == 0)
    throw Error("event {} is in {} here, but in {} before", event.name, event.unit, unit);
  if (!is_declared_.grown_to(id)) declared_.push_back(id);
  is_declared_[id] = true;
  return id;
}

std::vector<EventId> EventList::take_declared() {
  is_declared_ = {};
  return std::exchange(declared_, {});
}

EventId EventList::find(std::string_view name, Side side) const {
  const auto& index = by_name_.at(static_cast<size_t>(side));
  const auto found = index.find(absl::string_view(name.data(), name.size()));
  return found != index.end() ? found->second : EventId();
}

EventId EventList::with_role(Role role, Side side) const {
  const EventId event = find(name_for(role), side);
  return event && role_of(event) == role ? event : EventId();
}

Role EventList::role_of(EventId event) const {
  const std::string& name = events_[event].name;
  if (name == kInstructions) return Role::kInstructions;
  if (name == kEntries && find(kInstructions, events_[event].side)) return Role::kEntries;
  const bool counts =
      name == kSamples ? !own_count_of(event) : static_cast<bool>(counted_by(event));
  return counts ? Role::kSampleCount : Role::kCost;
}

EventId EventList::counted_by(EventId count) const {
  std::string_view name = events_[count].name;
  return consume_suffix(name, kCountSuffix) ? find(name, events_[count].side) : EventId();
}

EventId EventList::own_count_of(EventId event) const {
  return find(count_name_for(events_[event].name), events_[event].side);
}

EventId EventList::sample_count_of(EventId event) const {
  if (counts_samples(event)) return event;
  const EventId own = own_count_of(event);
  return own ? own : find(kSamples, events_[event].side);
}

}  // namespace inlinegrind
