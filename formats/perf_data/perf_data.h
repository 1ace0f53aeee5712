// The format that perf record writes, as a file, a pipe or a directory.
#pragma once

#include "formats/format.h"

namespace inlinegrind {

bool is_perf_data(std::string_view head);
void read_perf_data(Input& input, const ReadContext& context);

inline const Format kPerfDataFormat{
    .name = "perf.data",
    .input_title = "perf.data",
    .recognizes = is_perf_data,
    .read = read_perf_data,
};

}  // namespace inlinegrind
