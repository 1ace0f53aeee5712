#pragma once

#include "formats/format.h"

// A flame graph as a picture, without a script.
namespace inlinegrind {

Writer configure_svg(const OptionValues& options);

inline constexpr Format kSvgFormat{
    .name = "svg",
    .configure = configure_svg,
    .shared_options = "weight",
    .endings = ".svg",
};

}  // namespace inlinegrind
