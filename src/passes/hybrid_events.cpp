#include "passes/hybrid_events.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/text.h"

namespace inlinegrind {
namespace {

/// How the kernel's names for the counters of one kind of core begin.
constexpr std::array<std::string_view, 5> kCoreUnits = {"cpu_", "armv7_", "armv8_", "armv9_",
                                                        "apple_"};

/// The name of the sum that a column of periods or of sample counts is part of.
std::string sum_name_of(const EventList& events, EventId column) {
  const EventId counted = events.counted_by(column);
  const std::string name = hybrid_sum_name(events[counted ? counted : column].name);
  return counted && !name.empty() ? EventList::count_name_for(name) : name;
}

}  // namespace

std::string hybrid_sum_name(std::string_view event) {
  if (std::ranges::count(event, '/') != 2 ||
      std::ranges::none_of(kCoreUnits, [&](auto unit) { return event.starts_with(unit); })) {
    return {};
  }
  take_until(event, '/');
  const std::string_view name = take_until(event, '/');
  // One number may select different things on different cores.
  const bool is_raw = name.starts_with("event=") || name.starts_with("config=") ||
                      (name.starts_with('r') && parse_number<uint64_t>(name.substr(1), 16));
  if (name.empty() || is_raw) return {};
  consume_prefix(event, ":");
  return fmt::format("{}{}{}", name, event.empty() || contains(name, ":") ? "" : ":", event);
}

Cost HybridSums::cost_of_parts(const Sum& sum, SampleId sample) const {
  Cost cost = 0;
  for (const EventId part : sum.parts) add_checked(cost, profile_.cost(sample, part));
  return cost;
}

void HybridSums::before_input() {
  for (auto& [event, sum] : sums_) {
    for (const SampleId sample : profile_.samples().ids())
      sum.earlier.grown_to(sample) = cost_of_parts(sum, sample);
  }
}

std::vector<EventId> HybridSums::after_input(std::span<const EventId> declared) {
  std::vector<EventId> owed;
  for (const EventId part : declared) {
    const Event event = profile_.events()[part];
    const std::string name = sum_name_of(profile_.events(), part);
    if (name.empty()) continue;
    const EventId sum = profile_.add_event({.name = name, .unit = event.unit, .side = event.side});
    if (std::ranges::count(sums_[sum].parts, part) == 0) sums_[sum].parts.push_back(part);
    if (std::ranges::count(declared, sum) != 0) {
      sums_[sum].was_read = true;
    } else if (std::ranges::count(owed, sum) == 0) {
      owed.push_back(sum);
    }
  }
  profile_.take_declared_events();
  for (const EventId event : owed) {
    Sum& sum = sums_[event];
    for (const SampleId sample : profile_.samples().ids()) {
      const Cost added = cost_of_parts(sum, sample) - sum.earlier.grown_to(sample);
      if (added != 0) profile_.add_cost(sample, event, added);
    }
  }
  return owed;
}

bool HybridSums::is_needed(const std::string& name) const {
  std::set<std::string_view> used_parts;
  for (const Side side : {Side::kCurrent, Side::kBaseline}) {
    const EventId event = profile_.events().find(name, side);
    if (!event) continue;
    if (!sums_.contains(event) || sums_.at(event).was_read) return true;
    Cost in_parts = 0;
    for (const EventId part : sums_.at(event).parts) {
      add_checked(in_parts, profile_.total(part));
      if (profile_.has_costs(part)) used_parts.insert(profile_.events()[part].name);
    }
    if (in_parts != profile_.total(event)) return true;
  }
  return used_parts.size() > 1;
}

void HybridSums::finish() {
  if (sums_.empty()) return;
  IdVector<EventId, EventId> sum_of(profile_.events().size());
  std::set<EventId> placed;
  for (const auto& [event, sum] : sums_) {
    const std::string& name = profile_.events()[event].name;
    const bool needed = is_needed(name);
    if (!needed) placed.insert(event);
    for (const EventId part : sum.parts) {
      if (needed) sum_of[part] = event;
      // A stored profile names a part as its default, and the inputs' vote may name a sum.
      std::string& shown = profile_.metadata.default_event;
      const std::string& part_name = profile_.events()[part].name;
      if (needed && shown == part_name) shown = name;
      if (!needed && shown == name && profile_.has_costs(part)) shown = part_name;
    }
  }
  for (const EventId part : sum_of.ids()) {
    if (sum_of[part] && !sums_[sum_of[part]].was_read)
      profile_.filter_out(sum_of[part], profile_.filtered_out(part));
  }
  profile_.sum_in_time(sum_of);

  std::vector<EventId> order;
  const auto place = [&](EventId event) {
    if (event && placed.insert(event).second) order.push_back(event);
  };
  for (const EventId event : profile_.events().ids()) {
    if (const EventId sum = sum_of[event]) {
      place(sum);
      place(profile_.events().own_count_of(sum));
    }
    place(event);
  }
  profile_.select_events(order);
}

}  // namespace inlinegrind
