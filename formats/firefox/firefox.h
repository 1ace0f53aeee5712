#pragma once

#include "formats/format.h"

// The JSON of the Firefox Profiler, which samply writes too.
namespace inlinegrind {

bool is_firefox(std::string_view head);
void read_firefox(Input& input, const ReadContext& context);

inline const Format kFirefoxFormat{
    .name = "firefox",
    .input_title = "samply's or Firefox's JSON",
    .signature = Signature::kKeyword,
    .recognizes = is_firefox,
    .read = read_firefox,
};

}  // namespace inlinegrind
