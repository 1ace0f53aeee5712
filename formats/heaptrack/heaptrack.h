#pragma once

#include "formats/format.h"

// heaptrack's record of every allocation, as it is stored by default and with --raw.
namespace inlinegrind {

bool is_heaptrack(std::string_view head);
void read_heaptrack(Input& input, const ReadContext& context);

inline const Format kHeaptrackFormat{
    .name = "heaptrack",
    .input_title = "heaptrack's data",
    .signature = Signature::kKeyword,
    .recognizes = is_heaptrack,
    .read = read_heaptrack,
};

}  // namespace inlinegrind
