#pragma once

#include "formats/format.h"

// Source and machine code with costs.
namespace inlinegrind {

Writer configure_annotation(const OptionValues& options);

namespace option {
inline constexpr TextOption kFunction(
    "function", "REGEX", "Annotate the matching functions, in place of the five hottest.");
}  // namespace option

inline const Format kAnnotateFormat{
    .name = "annotate",
    .configure = configure_annotation,
    .writer_options = {"Reports and listings", {&option::kFunction}},
    .shared_options = {&option::kWeight},
    .endings = {".annotate"},
};

}  // namespace inlinegrind
