#pragma once

#include "formats/format.h"
#include "replay/sample_stream.h"

namespace inlinegrind {

/// For the readers of perf's samples. Only one that unwinds has the stack pointers to join by.
inline std::unique_ptr<SampleSink> open_stream(const ReadContext& context, const std::string& input,
                                               bool unwinds) {
  return open_sample_stream({.profile = context.profile,
                             .binaries = context.binaries,
                             .diagnostics = context.diagnostics,
                             .selection = context.selection,
                             .input = input,
                             .side = context.side,
                             .wall = context.wall,
                             .joins_stacks = unwinds && context.repairs,
                             .joins_workers = context.joins_workers});
}

}  // namespace inlinegrind
