#include "replay/lost_samples.h"

#include "base/escaping.h"
#include "base/wording.h"
#include "model/run_outcome.h"

namespace inlinegrind {

void report_lost_samples(std::string_view input, Cost lost, Cost kept, Metadata& metadata,
                         Diagnostics& diagnostics) {
  Cost all = kept;
  add_checked(all, lost);
  RunOutcome{lost, all}.add_to(metadata);
  diagnostics.lose(
      {LossKind::kUnrecorded, lost, all, "lost while recording",
       fmt::format("{}: {} ({}) lost while recording; lower the frequency ({}) or enlarge the "
                   "buffer ({})",
                   printable(input), count_of(static_cast<uint64_t>(lost), "sample"),
                   percent(lost, all), diagnostics.perf_option("-F", "499"),
                   diagnostics.perf_option("-m", "16M"))});
}

}  // namespace inlinegrind
