#pragma once

#include <vector>

#include "model/stack_builder.h"
#include "replay/sample_stream.h"

namespace inlinegrind {

/// The end of the sample stream: adds each sample to the sum for its stack and thread, and to the
/// timelines that the profile keeps.
class Ledger final : public SampleSink {
 public:
  explicit Ledger(Profile& profile);

  void add(const TimedSample& sample) override;
  void finish() override;

 private:
  void book(const TimedSample& sample, SampleId sum, EventId event, Cost cost);

  Profile& profile_;
  StackBuilder stacks_;
  /// Of this input alone.
  std::vector<Timeline> timelines_;
};

}  // namespace inlinegrind
