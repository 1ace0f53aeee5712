#pragma once

#include "formats/format.h"

// A flame graph as a picture, without a script.
namespace inlinegrind {

Writer configure_svg(const OptionValues& options);

inline const Format kSvgFormat{
    .name = "svg",
    .configure = configure_svg,
    .shared_options = {&option::kWeight},
    .endings = {".svg"},
};

}  // namespace inlinegrind
