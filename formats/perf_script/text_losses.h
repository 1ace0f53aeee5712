#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include "base/diagnostics.h"
#include "model/cost_table.h"
#include "model/metadata.h"

namespace inlinegrind {

/// What a text itself says is missing from it.
class TextLosses {
 public:
  /// "instruction trace error type 1 ... code 8: Lost trace data"
  void add_trace_error(std::string_view line);
  /// Takes any "PERF_RECORD_..." text, and counts those of --show-lost-events.
  void add_side_band(std::string_view record);

  /// `samples` is how many the text holds.
  void report(const std::string& input, Cost samples, Metadata& metadata,
              Diagnostics& diagnostics) const;

 private:
  uint64_t trace_errors_ = 0;
  /// The first few.
  std::set<std::string> causes_;
  Cost lost_samples_ = 0;
};

}  // namespace inlinegrind
