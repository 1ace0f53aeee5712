#pragma once

#include <array>

#include "formats/format.h"

// One line a stack, as flamegraph.pl reads them.
namespace inlinegrind {

bool is_folded(std::string_view head);
void read_folded(Input& input, const ReadContext& context);
Writer configure_folded(const OptionValues& options);

inline constexpr std::array kFoldedOptions = {
    Option{"mark-inlines", "", "End inlined frames in _[i]."},
    Option{"kernel", "", "End kernel frames in _[k]."},
    Option{"jit", "", "End frames of generated code in _[j]."},
    Option{"all", "", "Both --kernel and --jit."},
    Option{"pid", "", "Add the process id to the thread's name."},
    Option{"tid", "", "Add the process and thread ids to the thread's name."},
    Option{"addrs", "", "Show the addresses of unresolved frames."},
    Option{"context", "", "Add :file:line to each frame."},
    Option{"srcline", "", "The same as --context."},

};

inline constexpr Format kFoldedFormat{
    .name = "folded",
    .signature = Signature::kLineEnding,
    .recognizes = is_folded,
    .read = read_folded,
    .configure = configure_folded,
    .options = {"Folded output", kFoldedOptions},
    .shared_options = "weight",
    .endings = ".folded",
    .rarer_endings = ".collapsed",
};

}  // namespace inlinegrind
