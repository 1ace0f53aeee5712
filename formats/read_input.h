#pragma once

#include <atomic>
#include <string>

#include "formats/format.h"

namespace inlinegrind {

/// Recognizes the input by its content and reads it. Messages call it `name`.
void read_input(const std::string& path, const std::string& name, const ReadContext& context,
                std::atomic<uint64_t>* progress);

}  // namespace inlinegrind
