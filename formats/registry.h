#pragma once

#include <span>
#include <string>
#include <string_view>

#include "formats/format.h"

namespace inlinegrind {

/// Those that can be written, in the order that --help lists them. The first is the default.
std::span<const Format* const> output_formats();
/// Those that can be read, in the order that they are tried.
std::span<const Format* const> input_formats();
/// Their titles: "perf.data, pprof or folded stacks".
std::string list_of_input_formats();

/// Null if no format of that name can be written.
const Format* output_format(std::string_view name);
/// By the file name's ending, and otherwise the default.
const Format& output_format_for(std::string_view path);

}  // namespace inlinegrind
