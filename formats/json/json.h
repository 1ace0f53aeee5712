#pragma once

#include "formats/format.h"

// Totals, losses and the table of functions, for scripts. docs/json.md gives the shape.
namespace inlinegrind {

Writer configure_json(const OptionValues& options);

inline const Format kJsonFormat{
    .name = "json",
    .configure = configure_json,
    .shared_options = {&option::kWeight},
    .endings = {".json"},
};

}  // namespace inlinegrind
