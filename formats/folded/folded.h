#pragma once

#include "formats/format.h"

// One line a stack, as flamegraph.pl reads them.
namespace inlinegrind {

bool is_folded(std::string_view head);
void read_folded(Input& input, const ReadContext& context);
void write_folded(const WriteContext& context, Output& output);

}  // namespace inlinegrind
