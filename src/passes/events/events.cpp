#include "passes/events/events.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text/text.h"
#include "model/units.h"
#include "passes/events/input_events.h"

namespace inlinegrind {
namespace {

/// The letters that perf takes after an event, as in "cycles:upp".
bool are_modifiers(std::string_view text) {
  return !text.empty() && text.find_first_not_of("ukhpPGHISDWebR") == std::string_view::npos;
}

/// Terms that say how to sample an event, and not what it counts.
bool is_sampling_term(std::string_view term) {
  return is_one_of(take_until(term, '='), "period freq call-graph stack-size max-stack time");
}

/// "cpu/cycles,period=9/" and "cycles/freq=99/" both give "cycles". `terms` stood between slashes.
std::string without_terms(std::string_view head, std::string_view terms) {
  std::string counted;
  while (!terms.empty()) {
    const std::string_view term = take_until(terms, ',');
    if (!is_sampling_term(term)) counted.append(counted.empty() ? "" : ",").append(term);
  }
  if (counted.empty()) return std::string(head);
  return head == "cpu" ? counted : fmt::format("{}/{}/", head, counted);
}

}  // namespace

EventMeaning meaning_of(std::string_view event) {
  std::string modifiers;
  std::string name(event);
  if (std::ranges::count(event, '/') == 2) {
    const std::string_view head = take_until(event, '/');
    const std::string_view terms = take_until(event, '/');
    consume_prefix(event, ":");
    if (event.empty() || are_modifiers(event)) {
      name = without_terms(head, terms);
      modifiers = event;
    }
  }
  if (const size_t colon = name.rfind(':');
      colon != std::string::npos && are_modifiers(std::string_view(name).substr(colon + 1))) {
    modifiers += name.substr(colon + 1);
    name.erase(colon);
  }

  // Both clocks are the time that a thread spent on a CPU.
  if (name == "task-clock") name = "cpu-clock";
  if (name == "cpu-cycles") name = "cycles";
  if (name == "faults") name = "page-faults";
  const auto has = [&](char letter) { return modifiers.find(letter) != std::string::npos; };
  // Counting only the kernel, or only guests, is a different measurement.
  if (has('k') && !has('u')) name += ":k";
  if (has('G') && !has('H')) name += ":G";
  return {name, has('u') && !has('k')};
}

bool measures_speed(const Event& event) {
  if (is_one_of(event.name, "off-cpu offcpu-time")) return false;
  // Xdebug calls its time "Time_(10ns)".
  return units_per(event.unit, "nanoseconds") != 0 || event.name.starts_with("Time") ||
         is_one_of(meaning_of(event.name).name, "cpu-clock cycles ref-cycles instructions Ir wall");
}

std::string as_identifier(std::string_view event) {
  std::string name(event);
  std::ranges::replace_if(name, [](char c) { return !is_word_char(c); }, '_');
  if (name.empty() || is_digit(name[0])) name.insert(0, "_");
  return name;
}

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
  if (events.empty() || profile.has_costs(usual)) return;
  // Keep the event if the baseline has cost in it: the comparison should show that this has gone.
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
