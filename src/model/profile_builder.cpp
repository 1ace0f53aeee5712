#include "model/profile_builder.h"

#include "model/units.h"

namespace inlinegrind {

EventId ProfileBuilder::add_event(Event event) {
  event.side = side_;
  const EventId id = profile_.add_event(event);
  scales_.grown_to(id) = units_per(event.unit, profile_.events()[id].unit);
  return id;
}

bool ProfileBuilder::selects(const SampleOrigin& origin) {
  if (!surveyed_times_) return selection_.accepts(origin);
  if (!origin.time) throw Error("--time cannot be answered: the samples have no time");
  if (is_real_time(*origin.time)) {
    surveyed_times_ = {std::min(surveyed_times_->first, *origin.time),
                       std::max(surveyed_times_->last, *origin.time)};
  }
  return false;
}

}  // namespace inlinegrind
