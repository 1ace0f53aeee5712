// The text that perf script prints, with any choice of fields.
#pragma once

#include "formats/format.h"

namespace inlinegrind {

bool is_perf_script(std::string_view head);
void read_perf_script(Input& input, const ReadContext& context);

void write_perf_script(const WriteContext& context, Output& output);

/// The comment by which a text of ours says that its frames need no resolving.
inline constexpr std::string_view kFinalFramesComment = "# frames : as resolved by inlinegrind";
/// Goes before a name that starts with a bracket, which viewers would take for a process and drop.
inline constexpr std::string_view kBracketGuard = "::";

inline const Format kPerfScriptFormat{
    .name = "perf-script",
    .input_title = "perf script text",
    .signature = Signature::kLineLayout,
    .recognizes = is_perf_script,
    .read = read_perf_script,
    .configure =
        [](const OptionValues&) {
          return Writer{write_perf_script, {.time = TimeDetail::kEachSample}};
        },
    .endings = {".perf-script"},
};

}  // namespace inlinegrind
