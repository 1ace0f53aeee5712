#pragma once

#include "replay/stream/sample_stream.h"

namespace inlinegrind {

/// The stage that gives cut-off stacks the callers that fuller stacks of their thread show. It
/// keeps the order of samples, and counts those that gained a frame in Metadata::joined_stacks.
std::unique_ptr<SampleSink> join_cut_off_stacks(Profile& profile, std::unique_ptr<SampleSink> next);

}  // namespace inlinegrind
