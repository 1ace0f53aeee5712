#include "views/measure.h"

#include <cstdlib>

namespace inlinegrind {
namespace {

EventId weighed_event(const Profile& profile, Weight weight) {
  const EventId event = profile.default_event();
  if (weight == Weight::kPeriod) return event;
  const EventId count = profile.events().sample_count_of(event);
  if (!count) {
    throw Error("--weight samples cannot be answered: {} has no sample count",
                profile.events()[event].name);
  }
  return count;
}

}  // namespace

Measure::Measure(const Profile& profile, Weight weight)
    : Measure(profile, weighed_event(profile, weight)) {}

Cost Measure::whole(const Profile& profile) const {
  return std::abs(profile.total(before && profile.total(before) != 0 ? before : after));
}

std::vector<SampleId> Measure::samples_in(const Profile& profile) const {
  std::vector<SampleId> samples;
  for (const SampleId sample : profile.samples().ids()) {
    if (of(profile.costs(sample)) != 0) samples.push_back(sample);
  }
  return samples;
}

}  // namespace inlinegrind
