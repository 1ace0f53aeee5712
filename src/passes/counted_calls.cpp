#include "passes/counted_calls.h"

namespace inlinegrind {

void keep_call_counts(Profile& profile) {
  for (const ArcId id : profile.arcs().ids()) {
    const Transfer& arc = profile.arcs()[id];
    add_checked(profile.counted_calls[{arc.source, profile.host_function(arc.target)}],
                profile.call_count(id));
  }
}

CallRates::CallRates(const Profile& profile) : profile_(profile) {
  if (profile.counted_calls.empty()) return;
  inclusive_ = IdVector<StackId, Cost>(profile.stacks.size());
  const EventId event = profile.default_event();
  for (const SampleId sample : profile.samples().ids()) {
    if (const StackId stack = profile.samples()[sample].stack)
      inclusive_[stack] += profile.cost(sample, event);
  }
  for (size_t index = profile.stacks.size(); index-- > 0;) {
    const auto [caller, location] = profile.stacks[StackId(index)];
    const Cost cost = inclusive_[StackId(index)];
    if (!caller || cost == 0) continue;
    inclusive_[caller] += cost;
    add_checked(costs_[{profile.stacks[caller].location, profile.host_function(location)}], cost);
  }
}

double CallRates::calls(LocationId site, LocationId inside, Cost cost) const {
  if (costs_.empty()) return 0;
  const CountedCall call(site, profile_.host_function(inside));
  const auto count = profile_.counted_calls.find(call);
  const auto whole = costs_.find(call);
  if (count == profile_.counted_calls.end() || whole == costs_.end() || whole->second == 0)
    return 0;
  return static_cast<double>(count->second) *
         (static_cast<double>(cost) / static_cast<double>(whole->second));
}

IdVector<StackId, double> CallRates::calls_by_stack() const {
  IdVector<StackId, double> counts;
  for (const StackId id : inclusive_.ids()) {
    const auto [caller, location] = profile_.stacks[id];
    counts.push(caller ? calls(profile_.stacks[caller].location, location, inclusive_[id]) : 0);
  }
  return counts;
}

}  // namespace inlinegrind
