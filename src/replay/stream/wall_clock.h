#pragma once

#include "replay/stream/sample_stream.h"

namespace inlinegrind {

/// The stage that adds the events `wall` and `off-cpu`, and applies the selection. Its finish()
/// throws Error if the input told nothing of waiting.
std::unique_ptr<SampleSink> count_wall_time(const StreamSetup& setup,
                                            std::unique_ptr<SampleSink> next);

}  // namespace inlinegrind
