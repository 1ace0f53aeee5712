#pragma once

#include "formats/format.h"

// The .cpuprofile files of V8, from Chrome, Node and Deno.
namespace inlinegrind {

bool is_cpuprofile(std::string_view head);
void read_cpuprofile(Input& input, const ReadContext& context);

inline const Format kCpuprofileFormat{
    .name = "cpuprofile",
    .input_title = "V8's .cpuprofile",
    .signature = Signature::kKeyword,
    .recognizes = is_cpuprofile,
    .read = read_cpuprofile,
};

}  // namespace inlinegrind
