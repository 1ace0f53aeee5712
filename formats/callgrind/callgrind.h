#pragma once

#include "formats/format.h"

// The format of Valgrind's callgrind and of KCachegrind.
namespace inlinegrind {

bool is_callgrind(std::string_view head);
void read_callgrind(Input& input, const ReadContext& context);
void write_callgrind(const WriteContext& context, Output& output);

}  // namespace inlinegrind
