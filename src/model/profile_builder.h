#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/io/expansion_budget.h"
#include "base/limits.h"
#include "model/profile.h"
#include "model/selection.h"

namespace inlinegrind {

inline void check_stack_depth(size_t depth) {
  if (depth > kMaxStackDepth) throw Error("a stack is deeper than the limit of {}", kMaxStackDepth);
}

/// Interns stacks. It remembers the last one, so callers shared with that need no look-up.
class StackBuilder {
 public:
  explicit StackBuilder(Profile& profile) : profile_(profile) {}

  StackId intern(std::span<const LocationId> leaf_first) {
    check_stack_depth(leaf_first.size());
    auto location = leaf_first.rbegin();
    size_t shared = 0;
    while (location != leaf_first.rend() && shared < previous_.size() &&
           previous_[shared].location == *location) {
      ++location;
      ++shared;
    }
    previous_.resize(leaf_first.size());
    StackId stack = shared == 0 ? StackId() : previous_[shared - 1].stack;
    for (; location != leaf_first.rend(); ++location, ++shared) {
      stack = profile_.stacks.intern({stack, *location});
      previous_[shared] = {*location, stack};
    }
    return stack;
  }

 private:
  struct Level {
    LocationId location;
    StackId stack;
  };

  Profile& profile_;
  std::vector<Level> previous_;
};

/// Adds one input's events and costs to a profile. It holds what is the same for every format:
/// which side of a comparison the input is on, which samples the user selected, how its units
/// convert to the profile's, and how much memory it may take.
class ProfileBuilder {
 public:
  explicit ProfileBuilder(Profile& profile, Side side = Side::kCurrent, Selection selection = {},
                          size_t earlier_runs = 0)
      : profile_(profile),
        side_(side),
        selection_(std::move(selection)),
        earlier_runs_(earlier_runs) {}

  Profile& profile() const { return profile_; }
  bool is_baseline() const { return side_ == Side::kBaseline; }
  ExpansionBudget& budget() { return budget_; }

  /// For an input that holds several runs: declares the next, for the labels of its samples.
  RunId add_run(RunOutcome outcome) {
    profile_.metadata.runs.push_back(std::move(outcome));
    return RunId(earlier_runs_++);
  }

  /// Declares an event with the unit that this input has for it.
  EventId add_event(Event event);
  /// Declares the two columns of an event that perf sampled.
  SampledEvent add_sampled_event(std::string_view name) {
    return profile_.add_sampled_event(name, side_);
  }
  EventId find_event(std::string_view name) const { return profile_.events().find(name, side_); }

  /// Converts a cost from the input's unit to the profile's, which is finer if an earlier input's
  /// was.
  Cost converted(EventId event, Cost cost) const {
    return event.index() < scales_.size() && scales_[event] > 1
               ? multiply_checked(cost, scales_[event])
               : cost;
  }
  void add_cost(SampleId sample, EventId event, Cost cost) {
    profile_.add_cost(sample, event, converted(event, cost));
  }

  const Selection& selection() const { return selection_; }
  /// If this is true, a reader need not work out where its samples came from.
  bool selects_all() const { return selection_.empty() && !surveyed_times_; }
  /// Whether a sample is wanted. The reader gives the costs of one that is not to filter_out().
  /// Throws Error if the user selects by something that `origin` lacks.
  bool selects(const SampleOrigin& origin);
  void filter_out(EventId event, Cost cost) { profile_.filter_out(event, converted(event, cost)); }
  /// For a format without threads and times: throws Error if the user selects by those.
  void refuse_selection() { selects({}); }

  /// From here on no sample is selected, but surveyed_times() grows to include the time of each.
  /// This finds when a recording begins and ends at little cost, since nothing is unwound or kept.
  void only_survey_times() { surveyed_times_.emplace(); }
  TimeRange surveyed_times() const { return surveyed_times_.value_or(TimeRange()); }

 private:
  Profile& profile_;
  Side side_;
  Selection selection_;
  size_t earlier_runs_;
  ExpansionBudget budget_;
  IdVector<EventId, Cost> scales_;
  std::optional<TimeRange> surveyed_times_;
};

}  // namespace inlinegrind
