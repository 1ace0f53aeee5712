#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "base/containers/id.h"

namespace inlinegrind {

using EventId = Id<struct EventTag>;

/// A comparison holds both profiles in one, each in columns of its own.
enum class Side : uint8_t { kCurrent, kBaseline };

/// One column of costs. A recorded event has two: NAME sums its periods, NAME_samples counts them.
struct Event {
  std::string name;
  std::string unit;
  std::string description;
  /// Counted by an instrumenting profiler. Callgrind output keeps such a name letter for letter.
  bool exact = false;
  Side side = Side::kCurrent;

  bool is_baseline() const { return side == Side::kBaseline; }
};

/// What a column means. Files can carry only names, so the role is derived from those.
enum class Role : uint8_t {
  kCost,
  /// Counts the samples of one event or, as pprof's "samples" does, of all.
  kSampleCount,
  /// Executed instructions, from Valgrind or from branch records.
  kInstructions,
  /// How often branch records show a sample's leaf being entered from its caller. It comes only
  /// beside kInstructions.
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
  /// The name under which a column has this role; not for kCost.
  static std::string name_for(Role role);
  /// The name of the column that counts the samples of the event `name`.
  static std::string count_name_for(std::string_view name);

  /// The event of that name and side, which is added if it is new. Of two units it takes the finer.
  /// Throws Error if they measure different things.
  EventId add(const Event& event);
  /// What add() was given since the last call, each once and in order: the events of one input.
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
  /// Any column that counts the samples of `event`, which may be itself.
  EventId sample_count_of(EventId event) const;

  const Event& operator[](EventId id) const { return events_[id]; }
  size_t size() const { return events_.size(); }
  bool empty() const { return events_.empty(); }
  IdRange<EventId> ids() const { return events_.ids(); }
  auto begin() const { return events_.begin(); }
  auto end() const { return events_.end(); }

 private:
  IdVector<EventId, Event> events_;
  /// For each side.
  std::array<absl::flat_hash_map<std::string, EventId>, 2> by_name_;
  std::vector<EventId> declared_;
  IdVector<EventId, bool> is_declared_;
};

}  // namespace inlinegrind
