#pragma once

#include <optional>

#include "formats/perf_data/event_attributes.h"
#include "formats/perf_data/record.h"
#include "replay/sample_stream.h"
#include "replay/tasks.h"

namespace inlinegrind {

/// What a record says of a thread's life, once `tasks` has taken it in. Throws Error if it is
/// short.
std::optional<ThreadChange> thread_change_in(const Record& record, const EventTable& events,
                                             Tasks& tasks);

}  // namespace inlinegrind
