#pragma once

#include "formats/format.h"

// Source and machine code with costs.
namespace inlinegrind {

void write_annotation(const WriteContext& context, Output& output);

}  // namespace inlinegrind
