#pragma once

// What an event's name says about what it measures, and the passes that choose among events.

#include <string>
#include <string_view>

#include "base/diagnostics.h"
#include "model/profile.h"

namespace inlinegrind {

/// One measurement has many spellings, which depend on perf's version, the CPU and the user's
/// rights: "cpu-clock:ppp" and "task-clock:uhppp", or "cpu/cycles/P" and "cycles:P".
struct EventMeaning {
  /// The same for all spellings of a measurement: "cpu-clock", "cycles".
  std::string name;
  /// Whether the kernel's share was left out of the recording.
  bool is_user_only = false;
};

EventMeaning meaning_of(std::string_view event);

/// Whether an event tells how long a program ran or how many instructions it took.
bool measures_speed(const Event& event);

/// The name with an underscore for each character that the callgrind format forbids in it.
std::string as_identifier(std::string_view event);

/// Removes recorded events that got no sample, such as perf's "dummy".
void drop_unsampled_events(Profile& profile);

/// If the default event has no cost, makes an event with cost the default, of the same unit if any.
void show_event_with_cost(Profile& profile, Diagnostics& diagnostics);

/// Keeps one event with its sample count. "cycles" also finds "cycles:ppp" if that is the only
/// such event, and so does any other spelling of it. Throws Error if there is none.
void keep_only_event(Profile& profile, std::string_view name);

}  // namespace inlinegrind
