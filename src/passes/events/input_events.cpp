#include "passes/events/input_events.h"

#include <algorithm>
#include <array>

#include "base/text/text.h"
#include "model/units.h"
#include "passes/events/events.h"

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

void put_first(Profile& profile, EventId event) {
  std::vector<EventId> order;
  for (const EventId id : profile.events().ids()) order.push_back(id);
  const EventId count = profile.events().own_count_of(event);
  std::ranges::stable_partition(order, [&](EventId id) { return id == event || id == count; });
  profile.select_events(order);
}

/// Like meaning_of(), but one kind of core counts as the whole CPU if the profile has no sum.
EventMeaning meaning_in(const Profile& profile, const std::string& name) {
  const std::string sum = hybrid_sum_name(name);
  const bool stands_alone =
      !sum.empty() && !profile.events().find(sum) && !profile.events().find(sum, Side::kBaseline);
  return meaning_of(stands_alone ? sum : name);
}

bool have_like_units(const Profile& profile, const std::set<std::string>& names) {
  std::set<std::string_view> units;
  for (const Event& event : profile.events()) {
    if (names.contains(event.name) && !event.unit.empty()) units.insert(event.unit);
  }
  return std::ranges::all_of(units, [&](std::string_view unit) {
    return units_per(unit, *units.begin()) != 0 || units_per(*units.begin(), unit) != 0;
  });
}

/// Merges the events of these names, and their sample counts, into one of the name `joined`.
void rename(Profile& profile, const std::set<std::string>& names, const std::string& joined) {
  const EventList before = profile.events();
  const std::string shown = before[profile.default_event()].name;
  IdVector<EventId, EventId> into(before.size());
  for (const EventId id : before.ids()) {
    const EventId counted = before.counted_by(id);
    if (!names.contains(before[counted ? counted : id].name)) continue;
    Event event = before[id];
    event.name = counted ? EventList::count_name_for(joined) : joined;
    if (const EventId target = profile.add_event(event); target != id) into[id] = target;
  }
  while (into.size() < profile.events().size()) into.push({});
  profile.merge_events(into);
  profile.metadata.default_event = names.contains(shown) ? joined : shown;
  put_first(profile, profile.default_event());
}

}  // namespace

std::string hybrid_sum_name(std::string_view event) {
  if (std::ranges::count(event, '/') != 2 ||
      std::ranges::none_of(kCoreUnits, [&](auto unit) { return event.starts_with(unit); })) {
    return {};
  }
  take_until(event, '/');
  const std::string_view name = take_until(event, '/');
  // A raw event number may select different things on different cores, so those are not summed.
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
      // A stored profile may name a part as its default, and vote() may name a sum that is removed.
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

bool InputEvents::read(Side side, const std::function<void()>& read_one) {
  IdVector<EventId, Cost> earlier;
  for (const EventId event : profile_.events().ids()) earlier.push(profile_.magnitude(event));
  sums_.before_input();
  read_one();
  std::vector<EventId> events = profile_.take_declared_events();
  for (const EventId sum : sums_.after_input(events)) events.push_back(sum);
  std::erase_if(events, [&](EventId id) { return profile_.magnitude(id) == earlier.grown_to(id); });

  InputNames& input = inputs_.emplace_back(InputNames{.side = side});
  input.named = std::exchange(profile_.metadata.default_event, {});
  for (const EventId event : events) {
    if (profile_.events().counted_by(event)) continue;
    const std::string& name = input.events.emplace_back(profile_.events()[event].name);
    if (input.shown.empty() || name == input.named) input.shown = name;
  }
  if (const std::string sum = hybrid_sum_name(input.shown); !sum.empty()) input.shown = sum;
  return !events.empty();
}

void InputEvents::finish(Diagnostics& diagnostics) {
  const auto is_current = [](const InputNames& input) { return input.side == Side::kCurrent; };
  const auto first = std::ranges::find_if(inputs_, is_current);
  if (first == inputs_.end()) return sums_.finish();
  const auto count = static_cast<size_t>(std::ranges::count_if(inputs_, is_current));
  const auto [winner, have_it] = vote();
  const bool has_rivals = count > 1 && !winner.empty();
  profile_.metadata.default_event = has_rivals ? winner : first->named;
  sums_.finish();
  if (has_rivals && winner != first->shown) put_first(profile_, profile_.default_event());
  join_spellings(diagnostics);
  if (has_rivals && have_it < count) {
    diagnostics.note("no event has cost in every input; the default, {}, has in {} of the {}",
                     profile_.metadata.default_event, have_it, count);
  }
}

size_t InputEvents::heap_inputs() const {
  return std::ranges::count_if(inputs_, [](const InputNames& input) {
    return input.side == Side::kCurrent &&
           std::ranges::any_of(input.events, [](const std::string& name) {
             return heap_event_named(name).has_value();
           });
  });
}

std::pair<std::string, size_t> InputEvents::vote() const {
  std::map<std::string, size_t> have_it;
  std::map<std::string, size_t> would_show_it;
  for (const InputNames& input : inputs_) {
    if (input.side != Side::kCurrent) continue;
    std::set<std::string> meanings;
    for (const std::string& name : input.events) {
      would_show_it.try_emplace(name);
      if (meanings.insert(meaning_of(name).name).second) ++have_it[meaning_of(name).name];
    }
    if (!input.shown.empty()) ++would_show_it[input.shown];
  }
  if (would_show_it.empty()) return {};
  const auto winner = std::ranges::max_element(would_show_it, {}, [&](const auto& event) {
    return std::pair(have_it[meaning_of(event.first).name], event.second);
  });
  return {winner->first, have_it[meaning_of(winner->first).name]};
}

void InputEvents::join_spellings(Diagnostics& diagnostics) {
  std::map<std::string, std::set<std::string>> spellings;
  // If one input has two spellings, they are two measurements, and we cannot tell which to join.
  std::set<std::string> ambiguous;
  for (const InputNames& input : inputs_) {
    std::set<std::string> seen;
    for (const std::string& name : input.events) {
      if (!profile_.events().find(name, input.side)) continue;
      const std::string meaning = meaning_in(profile_, name).name;
      if (!seen.insert(meaning).second) ambiguous.insert(meaning);
      spellings[meaning].insert(name);
    }
  }

  const bool compares = inputs_.back().side == Side::kBaseline;
  for (const auto& [meaning, names] : spellings) {
    if (names.size() == 1 || ambiguous.contains(meaning) || !have_like_units(profile_, names))
      continue;
    const auto is_user_only = [&](const std::string& name) {
      return meaning_in(profile_, name).is_user_only;
    };
    const bool all_lack_kernel = std::ranges::all_of(names, is_user_only);
    const bool some_lack_kernel = !all_lack_kernel && std::ranges::any_of(names, is_user_only);
    const std::string joined =
        meaning + (all_lack_kernel || (some_lack_kernel && compares) ? ":u" : "");
    rename(profile_, names, joined);
    if (!some_lack_kernel) continue;
    partly_user_only_.insert(joined);
    diagnostics.note("some inputs recorded {} without the kernel, so {}", meaning,
                     compares ? "the kernel's share is left out on both sides"
                              : "its share in their sum is too low");
  }
}

}  // namespace inlinegrind
