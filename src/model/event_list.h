#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "base/containers/id.h"

namespace inlinegrind {

using EventId = Id<struct EventTag>;

/// A comparison keeps the current run and its baseline in one Profile, in separate columns.
enum class Side : uint8_t { kCurrent, kBaseline };

/// One column of costs. A recorded event has two: NAME sums its periods, NAME_samples counts them.
struct Event {
  std::string name;
  std::string unit;
  std::string description;
  /// The event was counted, not sampled. Callgrind output keeps the name of such an event as it is.
  bool exact = false;
  Side side = Side::kCurrent;

  bool is_baseline() const { return side == Side::kBaseline; }
};

/// What a column means. Files carry only the names of events, so the role is derived from the name.
enum class Role : uint8_t {
  kCost,
  /// Counts the samples of one event or, as pprof's "samples" does, of all.
  kSampleCount,
  /// Executed instructions, from Valgrind or from branch records.
  kInstructions,
  /// How often branch records show the sample's leaf function being entered from its caller. A
  /// profile has this column only if it also has kInstructions.
  kEntries,
};

/// The two columns of a recorded event.
struct SampledEvent {
  EventId period;
  EventId count;
};

/// The columns of a profile, and the one place that knows what their names mean.
class EventList {
 public:
  /// The name that gives a column this role. `role` must not be kCost.
  static std::string name_for(Role role);
  /// The name of the column that counts the samples of the event `name`.
  static std::string count_name_for(std::string_view name);

  /// Returns the event of that name and side, and adds it if it is new. If the units differ, the
  /// event takes the finer one. Throws Error if they measure different things.
  EventId add(const Event& event);
  /// Returns the events that add() was given since the last call, each once and in order. Called
  /// after each input, it tells which events that input has.
  std::vector<EventId> take_declared();

  EventId find(std::string_view name, Side side = Side::kCurrent) const;
  /// The baseline's column for `event`; null unless two profiles are compared.
  EventId baseline_of(EventId event) const { return find(events_[event].name, Side::kBaseline); }
  /// The column of instructions or of entries, if there is one.
  EventId with_role(Role role, Side side = Side::kCurrent) const;
  Role role_of(EventId event) const;
  bool counts_samples(EventId event) const { return role_of(event) == Role::kSampleCount; }
  /// For NAME_samples, the column NAME. Null for any other.
  EventId counted_by(EventId count) const;
  /// For NAME, the column NAME_samples of its side, if there is one.
  EventId own_count_of(EventId event) const;
  /// The column that counts the samples of `event`: itself, NAME_samples or "samples". May be null.
  EventId sample_count_of(EventId event) const;

  const Event& operator[](EventId id) const { return events_[id]; }
  size_t size() const { return events_.size(); }
  bool empty() const { return events_.empty(); }
  IdRange<EventId> ids() const { return events_.ids(); }
  auto begin() const { return events_.begin(); }
  auto end() const { return events_.end(); }

 private:
  IdVector<EventId, Event> events_;
  /// Indexed by Side.
  std::array<absl::flat_hash_map<std::string, EventId>, 2> by_name_;
  std::vector<EventId> declared_;
  IdVector<EventId, bool> is_declared_;
};

}  // namespace inlinegrind
