#include "passes/input_events.h"

#include <algorithm>

namespace inlinegrind {
namespace {

void put_first(Profile& profile, EventId event) {
  std::vector<EventId> order;
  for (const EventId id : profile.events().ids()) order.push_back(id);
  const EventId count = profile.events().own_count_of(event);
  std::ranges::stable_partition(order, [&](EventId id) { return id == event || id == count; });
  profile.select_events(order);
}

}  // namespace

bool InputEvents::read(Side side, const std::function<void()>& read_one) {
  IdVector<EventId, Cost> earlier;
  for (const EventId event : profile_.events().ids()) earlier.push(profile_.magnitude(event));
  sums_.before_input();
  read_one();
  std::vector<EventId> events = profile_.take_declared_events();
  for (const EventId sum : sums_.after_input(events)) events.push_back(sum);
  const std::string named = std::exchange(profile_.metadata.default_event, {});
  std::erase_if(events, [&](EventId id) { return profile_.magnitude(id) == earlier.grown_to(id); });
  if (side == Side::kCurrent) vote(events, named);
  return !events.empty();
}

void InputEvents::vote(std::span<const EventId> events, const std::string& named) {
  std::string choice;
  for (const EventId event : events) {
    if (profile_.events().counted_by(event)) continue;
    const std::string& name = profile_.events()[event].name;
    ++votes_[name].have_it;
    if (choice.empty() || name == named) choice = name;
  }
  if (const std::string sum = hybrid_sum_name(choice); !sum.empty()) choice = sum;
  if (!choice.empty()) ++votes_[choice].would_show_it;
  if (++inputs_ > 1) return;
  first_default_ = named;
  first_choice_ = choice;
}

void InputEvents::finish(Diagnostics& diagnostics) {
  if (inputs_ == 1 || votes_.empty()) {
    profile_.metadata.default_event = first_default_;
    return sums_.finish();
  }
  const auto& [name, votes] = *std::ranges::max_element(
      votes_, [](const auto& left, const auto& right) { return left.second < right.second; });
  profile_.metadata.default_event = name;
  sums_.finish();
  if (name != first_choice_) put_first(profile_, profile_.default_event());
  if (votes.have_it < inputs_) {
    diagnostics.note("no event has cost in every input; the default, {}, has in {} of the {}",
                     profile_.metadata.default_event, votes.have_it, inputs_);
  }
}

}  // namespace inlinegrind
