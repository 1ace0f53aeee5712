#include "formats/perf_script/text_losses.h"

#include <fmt/ranges.h>

#include "base/text.h"
#include "base/wording.h"
#include "replay/lost_samples.h"

namespace inlinegrind {

void TextLosses::add_trace_error(std::string_view line) {
  constexpr size_t kCausesShown = 3;
  ++trace_errors_;
  take_until(line, ':');
  if (causes_.size() < kCausesShown) causes_.insert(excerpt(trim(line)));
}

void TextLosses::add_side_band(std::string_view record) {
  record = trim(record);
  if (consume_prefix(record, "PERF_RECORD_LOST lost "))
    add_checked(lost_samples_, parse_number<uint32_t>(record).value_or(0));
}

void TextLosses::report(const std::string& input, Cost samples, Metadata& metadata,
                        Diagnostics& diagnostics) const {
  // Nothing tells how long a gap in a trace is, so it has no share and cannot count as small.
  if (trace_errors_ > 0) {
    diagnostics.warn(
        "{}: part of the trace was lost or could not be decoded, in {}: {}; trace less code, or "
        "enlarge the buffer with {}",
        input, count_of(trace_errors_, "place"), fmt::join(causes_, ", "),
        diagnostics.perf_option("-m", ",64M"));
  }
  report_lost_samples(input, lost_samples_, samples, metadata, diagnostics);
}

}  // namespace inlinegrind
