#pragma once

#include <array>

#include "formats/format.h"

// Source and machine code with costs.
namespace inlinegrind {

Writer configure_annotation(const OptionValues& options);

inline constexpr std::array kAnnotateOptions = {
    Option{"function", "REGEX", "Annotate the matching functions, in place of the five hottest."},
};

inline constexpr Format kAnnotateFormat{
    .name = "annotate",
    .configure = configure_annotation,
    .options = {"Reports and listings", kAnnotateOptions},
    .shared_options = "weight",
    .endings = ".annotate",
};

}  // namespace inlinegrind
