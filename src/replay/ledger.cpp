#include "replay/ledger.h"
#include "model/waiting.h"

namespace inlinegrind {

Ledger::Ledger(Profile& profile) : profile_(profile), stacks_(profile) {
  for (const TimeDetail detail : {TimeDetail::kBuckets, TimeDetail::kEachSample}) {
    if (profile.keeps_time(detail)) timelines_.emplace_back(detail);
  }
}

void Ledger::add(const TimedSample& sample) {
  const SampleId sum = profile_.add_sample({stacks_.intern(sample.frames), sample.labels});
  for (const Charge& charge : sample.charges) {
    book(sample, sum, charge.event.period, charge.period);
    if (charge.event.count) book(sample, sum, charge.event.count, charge.count);
  }
}

void Ledger::book(const TimedSample& sample, SampleId sum, EventId event, Cost cost) {
  profile_.add_cost(sum, event, cost);
  if (timelines_.empty() || !sample.time || profile_.events()[event].is_baseline()) return;
  for (Timeline& timeline : timelines_) {
    if (timeline.detail() == TimeDetail::kEachSample || is_real_time(*sample.time))
      timeline.add({*sample.time, sum, event, cost}, sample.duration);
  }
}

void Ledger::finish() {
  for (Timeline& timeline : std::exchange(timelines_, {}))
    profile_.add_timeline(std::move(timeline));
}

}  // namespace inlinegrind
