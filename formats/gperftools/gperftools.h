#pragma once

#include "formats/format.h"

// The binary CPU profiles of gperftools.
namespace inlinegrind {

bool is_gperftools(std::string_view head);
void read_gperftools(Input& input, const ReadContext& context);

inline const Format kGperftoolsFormat{
    .name = "gperftools",
    .input_title = "gperftools' CPU profile",
    .recognizes = is_gperftools,
    .read = read_gperftools,
};

}  // namespace inlinegrind
