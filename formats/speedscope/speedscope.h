#pragma once

#include "formats/format.h"

// speedscope's JSON, which py-spy, rbspy, pyinstrument and dotnet-trace write too.
namespace inlinegrind {

bool is_speedscope(std::string_view head);
void read_speedscope(Input& input, const ReadContext& context);

inline const Format kSpeedscopeFormat{
    .name = "speedscope",
    .input_title = "speedscope's JSON",
    .signature = Signature::kKeyword,
    .recognizes = is_speedscope,
    .read = read_speedscope,
};

}  // namespace inlinegrind
