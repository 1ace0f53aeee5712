#pragma once

#include <atomic>
#include <string>

#include "formats/format.h"
#include "model/time_span.h"

namespace inlinegrind {

/// Like read_input(), but keeps only the samples in `span`. If that is relative, the input is read
/// twice, and a pipe is first copied to a temporary file.
void read_span(const TimeSpan& span, std::string path, const std::string& name,
               const ReadContext& context, std::atomic<uint64_t>* progress);

}  // namespace inlinegrind
