#pragma once

#include <span>

#include "binary/source_frames.h"

namespace inlinegrind {

/// Gives different functions that have one bare name a name each: "mix [a.cpp:2]". Marks the
/// resolutions where that cannot be decided. All of `resolutions` belong to one binary, and the
/// renamed functions go into `arena`.
void separate_bare_namesakes(std::span<Resolution> resolutions, FunctionArena& arena);

}  // namespace inlinegrind
