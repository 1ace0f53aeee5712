
#include <algorithm>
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

/// The sum of the absolute costs of the samples whose labels are `chosen`.
template <class Chosen>
Cost unsigned_sum(const Profile& profile, EventId event, Chosen chosen) {
  Cost sum = 0;
  for (const SampleId sample : profile.samples().ids()) {
    if (chosen(profile.labels[profile.samples()[sample].labels]))
      sum += std::abs(profile.cost(sample, event));
  }
  return sum;
}

Cost stored_baseline(const Profile& profile, EventId event) {
  return unsigned_sum(profile, event, [&](const Labels& labels) {
    return std::ranges::any_of(labels.others, [&](const Label& label) {
      return profile.strings[label.name] == "pprof::base" && profile.strings[label.text] == "true";
    });
  });
}

}  // namespace

Measure::Measure(const Profile& profile, Weight weight)
    : Measure(profile, weighed_event(profile, weight)) {}

Cost Measure::whole(const Profile& profile) const {
  const auto all = [](const Labels&) { return true; };
  const Cost baseline =
      before ? unsigned_sum(profile, before, all) : stored_baseline(profile, after);
  return baseline != 0 ? baseline : unsigned_sum(profile, after, all);
}

bool Measure::has_baseline(const Profile& profile) const {
  return before || stored_baseline(profile, after) != 0;
}

std::vector<SampleId> Measure::samples_with_cost(const Profile& profile) const {
  std::vector<SampleId> samples;
  for (const SampleId sample : profile.samples().ids()) {
    if (profile.cost(sample, after) != 0 || (before && profile.cost(sample, before) != 0))
      samples.push_back(sample);
  }
  return samples;
}

std::vector<SampleId> Measure::samples_in(const Profile& profile) const {
  std::vector<SampleId> samples;
  for (const SampleId sample : profile.samples().ids()) {
    if (of(profile.costs(sample)) != 0) samples.push_back(sample);
  }
  return samples;
}

}  // namespace inlinegrind
