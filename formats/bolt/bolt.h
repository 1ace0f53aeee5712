#pragma once

#include "formats/format.h"

// The profiles from which BOLT lays out a linked program anew.
namespace inlinegrind {

Writer configure_bolt(const OptionValues& options);

inline const Format kBoltFormat{
    .name = "bolt",
    .configure = configure_bolt,
    .shared_options = {&option::kModule},
    .default_path = "{}.branches",
};

}  // namespace inlinegrind
