#pragma once

#include "formats/format.h"

// Top functions and call trees for a terminal.
namespace inlinegrind {

void write_report(const WriteContext& context, Output& output);

}  // namespace inlinegrind
