#include "passes/input_events.h"

#include "model/units.h"
#include "passes/event_names.h"

#include <algorithm>
#include <map>

namespace inlinegrind {
namespace {

void put_first(Profile& profile, EventId event) {
  std::vector<EventId> order;
  for (const EventId id : profile.events().ids()) order.push_back(id);
  const EventId count = profile.events().own_count_of(event);
  std::ranges::stable_partition(order, [&](EventId id) { return id == event || id == count; });
  profile.select_events(order);
}

/// One kind of core stands for the whole CPU where the profile has no sum over the kinds.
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
  // An input that has two spellings recorded two things, and nothing says which matches another's.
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
