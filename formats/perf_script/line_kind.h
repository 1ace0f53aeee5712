#pragma once

#include <cstdint>
#include <string_view>

#include "formats/perf_script/header_line.h"

namespace inlinegrind {

enum class LineKind : uint8_t {
  kBlank,
  /// Also the other lines that perf prints beside samples.
  kComment,
  /// The decoder of a hardware trace could not follow it.
  kTraceError,
  kHeader,
  kSideBand,
  /// A frame indented by a tab, as in a call chain.
  kChainFrame,
  /// Any other frame, which may also be a whole sample.
  kFrame,
  kSource,
  /// Branch entries, perhaps after an address.
  kBranches,
  /// llvm-profgen's count of repeats.
  kRepeat,
  kOther,
};

/// Decides from the line alone. `header` is set for kHeader and kSideBand.
LineKind classify_line(std::string_view line, HeaderLine& header);

}  // namespace inlinegrind
