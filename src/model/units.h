#pragma once

#include <string>
#include <string_view>

#include "model/cost_table.h"

// The units of time and memory that profiles state, in pprof's spellings.
namespace inlinegrind {

/// How many of `fine` make one `coarse`. 0 if they measure different things or `fine` is larger.
Cost units_per(std::string_view coarse, std::string_view fine);

/// Whether a cost in `unit` is a time or an amount of memory.
bool is_measured(std::string_view unit);

/// Three digits and a fitting unit or prefix: "1.25 s", "340 KiB", "12.0 M", "87".
std::string brief_quantity(Cost cost, std::string_view unit);

}  // namespace inlinegrind
