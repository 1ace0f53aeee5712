// What the name of an event says about what it measures.
#pragma once

#include <string>
#include <string_view>

#include "model/event_list.h"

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

}  // namespace inlinegrind
