#pragma once

#include <atomic>
#include <string>

#include "formats/format.h"

namespace inlinegrind {

/// Recognizes the input by its content and reads it. Messages call it `name`.
void read_input(const std::string& path, const std::string& name, const ReadContext& context,
                std::atomic<uint64_t>* progress);
/// The same for a recording that is still being made. Its first few bytes have to tell its format,
/// since more may not come for a long time.
void read_input(Input& live, const ReadContext& context);

}  // namespace inlinegrind
