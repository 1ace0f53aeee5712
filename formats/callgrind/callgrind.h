#pragma once

#include <array>

#include "formats/format.h"

// The format of Valgrind's callgrind and of KCachegrind.
namespace inlinegrind {

bool is_callgrind(std::string_view head);
void read_callgrind(Input& input, const ReadContext& context);
Writer configure_callgrind(const OptionValues& options);

inline constexpr std::array kCallgrindOptions = {
    Option{"recursion", "MODE",
           "With cycles, write recursive calls as plain edges in place of stand-ins.", '\0', false,
           "stand-ins cycles"},
    Option{"separate-threads", "", "Write a part for each thread."},
    Option{"separate-callers", "N", "Tell functions apart by their N nearest callers."},
};

inline constexpr Format kCallgrindFormat{
    .name = "callgrind",
    .signature = Signature::kKeyword,
    .recognizes = is_callgrind,
    .read = read_callgrind,
    .configure = configure_callgrind,
    .options = {"Callgrind output", kCallgrindOptions},
    // KCachegrind loads every file whose name extends the one it is given. The input's name has no
    // dot here, so no such name is the start of another, and none is that of its own input.
    .default_path = "callgrind.out.inlined.{}.cg",
    .viewer = {"kcachegrind qcachegrind", "a display and a D-Bus session"},
};

}  // namespace inlinegrind
