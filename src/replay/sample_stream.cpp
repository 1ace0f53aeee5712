#include "replay/sample_stream.h"

#include "replay/ledger.h"
#include "replay/stack_joiner.h"
#include "replay/wall_clock.h"
#include "replay/worker_joiner.h"

namespace inlinegrind {

void filter_out(std::span<const Charge> charges, Profile& profile) {
  for (const Charge& charge : charges) {
    profile.filter_out(charge.event.period, charge.period);
    if (charge.event.count) profile.filter_out(charge.event.count, charge.count);
  }
}

// The chain is built from its end. Waits are samples like any other once the clock has made them,
// and only a stack that has its root shows whether it is a worker's.
std::unique_ptr<SampleSink> open_sample_stream(const StreamSetup& setup) {
  std::unique_ptr<SampleSink> first = std::make_unique<Ledger>(setup.profile);
  if (setup.joins_workers) first = join_workers(setup, std::move(first));
  if (setup.joins_stacks) first = join_cut_off_stacks(setup.profile, std::move(first));
  if (setup.wall) first = count_wall_time(setup, std::move(first));
  return first;
}

}  // namespace inlinegrind
