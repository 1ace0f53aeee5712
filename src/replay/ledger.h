#pragma once

#include "model/stack_builder.h"
#include "replay/sample_stream.h"

namespace inlinegrind {

/// The end of the sample stream: adds each sample to the sum for its stack and thread.
class Ledger final : public SampleSink {
 public:
  explicit Ledger(Profile& profile) : profile_(profile), stacks_(profile) {}

  void add(const TimedSample& sample) override {
    const SampleId sum = profile_.add_sample({stacks_.intern(sample.frames), sample.labels});
    for (const Charge& charge : sample.charges) {
      profile_.add_cost(sum, charge.event.period, charge.period);
      profile_.add_cost(sum, charge.event.count, charge.count);
    }
  }
  void finish() override {}

 private:
  Profile& profile_;
  StackBuilder stacks_;
};

}  // namespace inlinegrind
