#pragma once

#include "formats/format.h"

// What perf script prints, with any choice of fields.
namespace inlinegrind {

bool is_perf_script(std::string_view head);
void read_perf_script(Input& input, const ReadContext& context);

inline constexpr Format kPerfScriptFormat{.name = "perf script",
                                          .signature = Signature::kLineLayout,
                                          .recognizes = is_perf_script,
                                          .read = read_perf_script};

}  // namespace inlinegrind
