#include "formats/perf_data/stack_troubles.h"

#include <algorithm>
#include <string>

#include "base/wording.h"

namespace inlinegrind {

void StackTroubles::report(std::string_view recording, Diagnostics& diagnostics) const {
  constexpr uint32_t kLargestCopy = 65528;
  const auto about = [&](uint64_t count, std::string_view what) {
    return fmt::format("{}: {} {}", recording, count_of(count, "stack"), what);
  };
  const auto explain = [&](uint64_t count, std::string_view what) {
    if (count > 0) diagnostics.explain(LossKind::kCutOff, about(count, what));
  };
  const auto note = [&](uint64_t count, std::string_view what) {
    if (count > 0) diagnostics.note("{}", about(count, what));
  };
  const std::string use_frame_pointers =
      "build with frame pointers and record with " + diagnostics.perf_option("--call-graph", "fp");
  const std::string larger_copy = fmt::format("dwarf,{}", std::min(kLargestCopy, 4 * copy_size));
  explain(copy_exhausted,
          copy_size >= kLargestCopy
              ? "outgrew the largest copy that perf makes; " + use_frame_pointers
              : fmt::format("outgrew the {} bytes copied; record with {}", copy_size,
                            diagnostics.perf_option("--call-graph", larger_copy)));
  explain(without_rule,
          "could not be unwound further; a binary or its call-frame information is missing");
  explain(on_signal_stack,
          "ran on a signal handler's own stack, and perf copies only that; " + use_frame_pointers);
  explain(chain_full, "reached the kernel's limit on frames; raise kernel.perf_event_max_stack");
  explain(never_completed, "never got the user frames that the kernel deferred");
  explain(unsupported, "cannot be unwound: only 64-bit x86 and Arm can; " + use_frame_pointers);
  note(guessed,
       "followed a frame pointer for want of call-frame information, and may skip a caller");
  note(filtered_branches,
       "came with only some kinds of branch, which give no instruction counts; record with " +
           diagnostics.perf_option("-b"));
}

}  // namespace inlinegrind
