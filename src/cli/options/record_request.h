#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/options.h"
#include "record/recorder.h"

namespace inlinegrind {

/// What the options ask to be recorded. Empty without --record or --attach. Throws UsageError.
std::optional<RecordRequest> record_request(const OptionValues& options,
                                            const std::vector<std::string>& operands);

}  // namespace inlinegrind
