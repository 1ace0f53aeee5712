// How the report of a heap profile opens: its totals, and the lines that make up each of them.
#pragma once

#include "formats/format.h"
#include "formats/report/screen.h"

namespace inlinegrind {

/// Writes nothing unless a heap's event is measured, and nothing for a comparison. Lines under
/// `limit_percent` of their event are left out.
void write_heap_opening(const WriteContext& context, double limit_percent, Screen& screen);

}  // namespace inlinegrind
