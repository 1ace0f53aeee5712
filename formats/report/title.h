#pragma once

#include "formats/format.h"
#include "formats/report/figures.h"

namespace inlinegrind {

/// The report's first lines: the total, and what has to be known to read the figures.
void write_title(const WriteContext& context, const Figures& figures, Screen& screen);

}  // namespace inlinegrind
