#pragma once

#include "formats/format.h"

// The hot source files, with costs on their lines.
namespace inlinegrind {

Writer configure_source(const OptionValues& options);

inline const Format kSourceFormat{
    .name = "source",
    .configure = configure_source,
    .shared_options = {&option::kLimit, &option::kWeight},
    .endings = {".source"},
};

}  // namespace inlinegrind
