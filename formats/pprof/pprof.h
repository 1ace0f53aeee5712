#pragma once

#include "formats/format.h"

// pprof's profile.proto, and the older CPU profiles of gperftools.
namespace inlinegrind {

bool is_pprof(std::string_view head);
void read_pprof(Input& input, const ReadContext& context);
void write_pprof(const WriteContext& context, Output& output);

bool is_gperftools(std::string_view head);
void read_gperftools(Input& input, const ReadContext& context);

}  // namespace inlinegrind
