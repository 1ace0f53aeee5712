#include "replay/stream/sample_stream.h"

#include "base/text/wording.h"
#include "model/selection.h"

namespace inlinegrind {

void filter_out(std::span<const Charge> charges, Profile& profile) {
  for (const Charge& charge : charges) {
    profile.filter_out(charge.event.period, charge.period);
    if (charge.event.count) profile.filter_out(charge.event.count, charge.count);
  }
}

// The chain is built from its end. The wall clock comes first, so that later stages treat its waits
// like any other sample. Stacks are joined before workers, because only a stack that has its root
// shows whether it is a worker's.
std::unique_ptr<SampleSink> open_sample_stream(const StreamSetup& setup) {
  std::unique_ptr<SampleSink> first = std::make_unique<Aggregator>(setup.profile);
  if (setup.joins_workers) first = join_workers(setup, std::move(first));
  if (setup.joins_stacks) first = join_cut_off_stacks(setup.profile, std::move(first));
  if (setup.wall) first = count_wall_time(setup, std::move(first));
  return first;
}

Aggregator::Aggregator(Profile& profile) : profile_(profile), stacks_(profile) {
  for (const TimeDetail detail : {TimeDetail::kBuckets, TimeDetail::kEachSample}) {
    if (profile.keeps_time(detail)) timelines_.emplace_back(detail, &profile.input_times);
  }
}

void Aggregator::add(const TimedSample& sample) {
  const SampleId sum = profile_.add_sample({stacks_.intern(sample.frames), sample.labels});
  for (const Charge& charge : sample.charges) {
    add_cost(sample, sum, charge.event.period, charge.period);
    if (charge.event.count) add_cost(sample, sum, charge.event.count, charge.count);
  }
}

void Aggregator::add_cost(const TimedSample& sample, SampleId sum, EventId event, Cost cost) {
  profile_.add_cost(sum, event, cost);
  if (timelines_.empty() || !sample.time || profile_.events()[event].is_baseline()) return;
  for (Timeline& timeline : timelines_) {
    if (timeline.detail() == TimeDetail::kEachSample || is_real_time(*sample.time))
      timeline.add({*sample.time, sum, event, cost}, sample.duration);
  }
}

void Aggregator::finish() {
  for (Timeline& timeline : std::exchange(timelines_, {}))
    profile_.add_timeline(std::move(timeline));
}

void report_lost_samples(std::string_view input, Cost lost, Cost kept, Metadata& metadata,
                         Diagnostics& diagnostics, bool at_switches) {
  Cost all = kept;
  add_checked(all, lost);
  RunOutcome{lost, all}.add_to(metadata);
  const std::string remedy =
      at_switches
          ? "perf copies a stack at every context switch, and --recorder builtin does not"
          : fmt::format("lower the frequency ({}) or enlarge the buffer ({})",
                        diagnostics.perf_option("-F", "499"), diagnostics.perf_option("-m", "64M"));
  diagnostics.lose(
      {LossKind::kUnrecorded, lost, all, "lost while recording",
       fmt::format("{}: {} ({}) lost while recording; {}", printable(input),
                   count_of(static_cast<uint64_t>(lost), "sample"), percent(lost, all), remedy)});
}

}  // namespace inlinegrind
