#pragma once

#include "replay/stream/sample_stream.h"

namespace inlinegrind {

/// The stage that hangs the stacks of OpenMP workers under the calls that opened their regions, and
/// gives busy waits in the runtime the leaf [spinning].
std::unique_ptr<SampleSink> join_workers(const StreamSetup& setup,
                                         std::unique_ptr<SampleSink> next);

}  // namespace inlinegrind
